package author

import (
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/audit"
	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
)

// patchDifferences compares a `# sets:` line with the patches that `fix --overwrite` would make.
func (want Expectation) patchDifferences(e *engine.Engine, in *audit.Input) []string {
	edits, err := editsOf(e.Only([]string{want.Rule}), in)
	if err != nil {
		return []string{fmt.Sprintf("the patch of %s cannot be made: %v", want.Rule, err)}
	}
	holds := len(edits) == 0
	if want.Sets != "nothing" {
		path, value := parseAssignment(want.Sets)
		if value == nil {
			return []string{"write `# sets: RULE FIELD=VALUE`, with the value in YAML, or `# sets: RULE nothing`"}
		}
		holds = slices.ContainsFunc(edits, func(edit object.Edit) bool { return value.Equal(setAt(edit, path)) })
	}
	if holds {
		return nil
	}
	got := "nothing; a patch is made only if it is defined, and for a finding that denies"
	if len(edits) > 0 {
		got = describe(edits)
	}
	return []string{fmt.Sprintf("expected %s to set %s, but it sets %s", want.Rule, want.Sets, got)}
}

// parseAssignment reads FIELD=VALUE, where a quoted key of the field may hold an equals sign. Otherwise the value is nil.
func parseAssignment(text string) (object.Path, *ast.Term) {
	for i, letter := range text {
		if letter != '=' {
			continue
		}
		if path, err := object.ParsePath(strings.TrimSpace(text[:i])); err == nil {
			return path, valueOf([]byte(text[i+1:]))
		}
	}
	return nil, nil
}

// setAt returns what an edit puts at a path, which may lie within the value that it sets, or nil.
func setAt(edit object.Edit, path object.Path) *ast.Term {
	if len(path) < len(edit.Path) || !slices.Equal(edit.Path, path[:len(edit.Path)]) {
		return nil
	}
	within := path[len(edit.Path):]
	if value, steps := within.Follow(edit.Value); steps == len(within) {
		return valueOf([]byte(value.Raw))
	}
	return nil
}

func editsOf(e *engine.Engine, in *audit.Input) (edits []object.Edit, err error) {
	ledger := in.Ledger()
	for _, o := range manifest.Objects(in.Files) {
		mutation := engine.Join(slices.DeleteFunc(e.Audit(ledger, o, config.Deny), func(f engine.Finding) bool { return f.Patch == nil }))
		if _, err := o.Edited(mutation.Edits); err != nil {
			return nil, err
		}
		edits = append(edits, mutation.Edits...)
	}
	return edits, nil
}

// valueOf returns nil for what is neither JSON nor YAML.
func valueOf(text []byte) *ast.Term {
	var decoded any
	if util.Unmarshal(text, &decoded) != nil {
		return nil
	}
	return ast.NewTerm(ast.MustInterfaceToValue(decoded))
}

func describe(edits []object.Edit) string {
	var each []string
	for _, edit := range edits {
		each = append(each, fmt.Sprintf("%s=%s", edit.Path, edit.Value))
	}
	return engine.OneLine(strings.Join(each, " and "))
}
