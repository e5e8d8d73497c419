package author

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/policies"
)

// severityOf returns a rule's severity outside any override.
func severityOf(e *engine.Engine, rule *engine.Rule) config.Severity {
	return config.Applied{Layers: []*config.Settings{&e.Config().Settings}}.Severity(rule.ID, rule.Severity)
}

// List writes a line for each rule.
func List(to io.Writer, e *engine.Engine) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "ID\tSEVERITY\tSOURCE\tTITLE")
	for _, rule := range e.Rules() {
		source := "built-in"
		if rule.Module.Custom {
			source = rule.Module.Name
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", rule.ID, severityOf(e, rule), source, engine.OneLine(rule.Title))
	}
	return w.Flush()
}

// Explain writes what a rule is for. Its examples are the manifests beside it, among the given files.
func Explain(to io.Writer, e *engine.Engine, rule *engine.Rule, files []policies.File) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\nSeverity: %s\nKinds: %s\n", rule.ID, rule.Title, severityOf(e, rule), strings.Join(rule.Kinds, ", "))
	for _, name := range rule.ParameterNames() {
		fmt.Fprintf(&text, "Parameter: %s (default %s)\n", name, rule.Parameters.Get(ast.StringTerm(name)))
	}
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s\n  %s\n", title, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  "))
		}
	}
	section("Reason", wrap(rule.Reason))
	section("Remedy", wrap(rule.Remedy))
	stem := strings.TrimSuffix(rule.Module.Name, ".rego")
	example := func(title, suffix string) {
		if i := slices.IndexFunc(files, func(file policies.File) bool { return file.Name == stem+suffix }); i >= 0 {
			section(title, files[i].Text)
		}
	}
	example("A failing example", failingSuffix)
	example("A passing example", passingSuffix)
	_, err := io.WriteString(to, text.String())
	return err
}

func wrap(text string) string {
	const width = 100
	var wrapped strings.Builder
	column := 0
	for _, word := range strings.Fields(text) {
		if column > 0 && column+len(word) >= width {
			wrapped.WriteByte('\n')
			column = 0
		} else if column > 0 {
			wrapped.WriteByte(' ')
		}
		wrapped.WriteString(word)
		column += len(word) + 1
	}
	return wrapped.String()
}
