package author

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headroom/internal/audit"
	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/report"
	"headroom/internal/settings"
	"headroom/internal/spelling"
	"headroom/policies"
)

// The fixtures of RULE.rego that serve as its examples.
const (
	failingSuffix = ".fail.yaml"
	passingSuffix = ".pass.yaml"
)

// Expectation is a line of a fixture: `# finds: RULE [TEXT]`, `# not: RULE`, `# sets: RULE FIELD=VALUE` or `# sets: RULE nothing`.
type Expectation struct {
	Rule, Text string
	Found      bool
	Sets       string
}

// Expectations reads a fixture's comments.
func Expectations(text string) (all []Expectation) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		verb, rest, _ := strings.Cut(line, ":")
		rule, words, _ := strings.Cut(strings.TrimSpace(rest), " ")
		switch words = strings.TrimSpace(words); verb {
		case "# finds", "# not":
			all = append(all, Expectation{Rule: rule, Text: words, Found: verb == "# finds"})
		case "# sets":
			all = append(all, Expectation{Rule: rule, Found: true, Sets: cmp.Or(words, "?")})
		}
	}
	return all
}

var nearExpectation = settings.Pattern(`(?i)^\s*#+\s*(finds?|not|sets?)\s*:\s*(\S+)`)

// misspeltLines finds the comments that name a rule as an expectation does, but would be passed over.
func misspeltLines(e *engine.Engine, text string) (problems []string) {
	for i, line := range strings.Split(text, "\n") {
		if match := nearExpectation().FindStringSubmatch(line); match != nil && e.Rule(match[2]) != nil && Expectations(line) == nil {
			problems = append(problems, fmt.Sprintf("line %d must start with exactly `# finds:`, `# not:` or `# sets:`", i+1))
		}
	}
	return problems
}

// CheckFixture audits a manifest, and returns how the outcome differs from what its comments expect.
// With strict, every rule runs, and a denial by one that it does not list is a difference too.
func CheckFixture(e *engine.Engine, fixture policies.File, strict bool) (problems []string) {
	file := manifest.Parse(fixture.Name, []byte(fixture.Text), manifest.Options{Namespace: "default", Reads: e.Reads})
	expectations := Expectations(fixture.Text)
	if !strict {
		var ids []string
		for _, want := range expectations {
			ids = append(ids, want.Rule)
		}
		e = e.Only(ids)
	}
	in := &audit.Input{Files: []*manifest.File{file}, Tables: e.Knowledge()}
	result := audit.Check(e, in, audit.Options{})
	for _, p := range slices.Concat(file.Errors, file.Skipped) {
		problems = append(problems, fmt.Sprintf("line %d: %s", p.Line, p.Message))
	}
	if len(file.Documents) == 0 && problems == nil {
		problems = append(problems, "it holds no object of a kind that any rule judges")
	}
	for _, want := range expectations {
		problems = append(problems, want.differences(e, in, result.Findings)...)
	}
	for _, f := range result.Findings {
		listed := slices.ContainsFunc(expectations, func(want Expectation) bool { return want.Rule == f.Rule })
		if f.Failed || !listed && f.Severity == config.Deny {
			problems = append(problems, "unexpected "+f.Rule+": "+f.Message)
		}
	}
	return problems
}

func (want Expectation) differences(e *engine.Engine, in *audit.Input, findings []report.Finding) []string {
	if e.Rule(want.Rule) == nil {
		return []string{"there is no rule " + want.Rule + spelling.Hint(want.Rule, e.RuleIDs())}
	}
	var messages []string
	for _, f := range findings {
		if f.Rule == want.Rule && !f.Failed {
			messages = append(messages, f.Message)
		}
	}
	switch {
	case !want.Found && messages != nil:
		return []string{fmt.Sprintf("expected no %s finding, got %q", want.Rule, messages)}
	case want.Found && messages == nil:
		return []string{"expected a " + want.Rule + " finding, got none" + whyNotRun(e, in, e.Rule(want.Rule))}
	case want.Sets != "":
		return want.patchDifferences(e, in)
	case want.Found && !slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, want.Text) }):
		return []string{fmt.Sprintf("expected a %s finding that says %q, got %q", want.Rule, want.Text, messages)}
	}
	return nil
}

// whyNotRun returns a clause if the rule judged no object of a fixture.
func whyNotRun(e *engine.Engine, in *audit.Input, rule *engine.Rule) string {
	ledger, why := in.Ledger(), "; it judges no object in this file, and its kinds are "+strings.Join(rule.Kinds, ", ")
	for _, o := range manifest.Objects(in.Files) {
		switch ev := e.EvaluateAsWritten(ledger, o); {
		case !slices.Contains(ev.Rules(), rule):
		case ev.Severity(rule) == config.Off:
			why = "; its severity is off"
		default:
			return ""
		}
	}
	return why
}
