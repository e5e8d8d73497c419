package author

import (
	"os"
	"slices"
	"strings"
	"testing"

	"headroom/internal/engine"
	"headroom/policies"
	"headroom/test/sample"
)

// outputOf runs the tests among some files, of which the Rego that is no test is loaded.
func outputOf(t *testing.T, files ...policies.File) string {
	t.Helper()
	isTest := func(file policies.File) bool { return IsTestFile(file.Name) }
	var out strings.Builder
	e, err := engine.New(engine.Options{Custom: slices.DeleteFunc(slices.Clone(files), isTest), Print: func(line string) { out.WriteString(line + "\n") }})
	if err == nil {
		err = (&Suite{Out: &out}).Run(t.Context(), e, slices.DeleteFunc(files, func(file policies.File) bool { return !isTest(file) }))
	}
	if err != nil {
		out.WriteString(err.Error())
	}
	return out.String()
}

func TestNoTestIsPassedOverInSilence(t *testing.T) {
	const (
		usual   = "kinds: [Deployment], severity: deny"
		finds   = `findings contains {"message": "m", "patch": {"set": {"metadata.labels[\"a=b\"]": "c", "spec.strategy": {"type": "Recreate"}}}}`
		oneGood = "coverage 100%  r.rego\n1 passed, 0 failed"
	)
	for _, row := range []struct{ metadata, rego, lines, want string }{
		{usual, finds, "# finds: r", oneGood},
		{usual, finds, "# finds: r\n  # not: needed", oneGood},
		{usual, finds, `# sets: r metadata.labels["a=b"]=c`, oneGood},
		{usual, finds, "# sets: r spec.strategy.type=Recreate\n# sets: r spec.strategy={type: Recreate}", oneGood},
		{usual, finds, "# sets: r spec.strategy.other=Recreate", "but it sets metadata"},
		{usual, finds, "#finds: r", "line 1 must start with exactly"},
		{usual, finds, "# finds: r\n  # Not: r", "line 2 must start with exactly"},
		{usual, finds, "# set: r nothing", "line 1 must start with exactly"},
		{usual, finds, "# a comment", "skip r.fail.yaml has no"},
		{"kinds: [Job]", finds, "# finds: r", "got none; it judges no object in this file, and its kinds are Job"},
		{`kinds: [Deployment], severity: "off"`, finds, "# finds: r", "got none; its severity is off"},
		{"kinds: [Deployment]", finds, "# sets: r spec.strategy.type=Recreate", "for a finding that denies"},
		{usual, finds + "\ntest_beside if false", "", "FAIL r.rego:5: test_beside"},
		{usual, finds + "\ntest_table[n] if { some n in [\"good\", \"bad\"]; n == \"good\" }", "", "test_table\n     for the case bad\n     its body"},
	} {
		got := outputOf(t,
			policies.File{Name: "r.rego", Text: "# METADATA\n# custom: {" + row.metadata + "}\npackage rules.r\n" + row.rego},
			policies.File{Name: "r.fail.yaml", Text: row.lines + "\n" + sample.Workload{}.String()})
		if !strings.Contains(got, row.want) {
			t.Errorf("%s: got %s, want %s", row.lines, got, row.want)
		}
	}
}

func TestAScaffoldPassesItsTestsAndIsNotOverwritten(t *testing.T) {
	folder := t.TempDir()
	paths, err := New(folder, "my-rule")
	if err != nil {
		t.Fatal(err)
	}
	var files []policies.File
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		files = append(files, policies.File{Name: path, Text: string(text)})
	}
	if got := outputOf(t, files...); !strings.HasSuffix(got, "4 passed, 0 failed\n") {
		t.Error(got)
	}
	if _, err := New(folder, "my-rule"); err == nil || !strings.Contains(err.Error(), "is in the way") {
		t.Errorf("got %v", err)
	}
}
