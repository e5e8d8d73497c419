package author

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/tester"

	"headroom/internal/engine"
	"headroom/policies"
)

// Suite runs an author's Rego tests and fixtures.
type Suite struct {
	Out     io.Writer
	Verbose bool

	Passed, Failed int
	coverage       *cover.Cover
}

// IsTestFile selects what Run is given.
func IsTestFile(name string) bool {
	return policies.IsTest(name) || strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

// Run runs all that is in the files, and writes the outcome.
func (s *Suite) Run(ctx context.Context, e *engine.Engine, files []policies.File) error {
	s.coverage = cover.New()
	if err := s.runRego(ctx, e, files); err != nil {
		return err
	}
	for _, file := range files {
		if !policies.IsTest(file.Name) {
			s.runFixture(e, file)
		}
	}
	if s.Passed+s.Failed == 0 {
		return errors.New("no tests were found: a test is a Rego rule named test_..., or a manifest with a `# finds: RULE` or `# not: RULE` line")
	}
	s.writeCoverage(e)
	fmt.Fprintf(s.Out, "%d passed, %d failed\n", s.Passed, s.Failed)
	return nil
}

// runFixture passes over a manifest that expects nothing.
func (s *Suite) runFixture(e *engine.Engine, file policies.File) {
	switch slips := misspeltLines(e, file.Text); {
	case slips != nil:
		s.record(file.Name, slips, "")
	case Expectations(file.Text) != nil:
		s.record(file.Name, CheckFixture(e, file, false), "")
		// Tracing would count against a rule's deadline, so the run that measures coverage decides nothing.
		CheckFixture(e.Traced(s.coverage), file, false)
	case strings.HasSuffix(file.Name, failingSuffix) || strings.HasSuffix(file.Name, passingSuffix):
		fmt.Fprintf(s.Out, "skip %s has no `# finds: RULE` or `# not: RULE` line\n", file.Name)
	}
}

// testModules returns the modules that have tests, with all that they need. As in OPA, a test may be in any file.
func testModules(e *engine.Engine, files []policies.File) (map[string]*ast.Module, error) {
	tested := slices.DeleteFunc(slices.Clone(e.Modules()), func(module *engine.Module) bool {
		return !module.Custom || !slices.ContainsFunc(module.Parsed().Rules, func(rule *ast.Rule) bool {
			return strings.HasPrefix(rule.Head.Ref()[0].String(), tester.TestPrefix)
		})
	})
	for _, file := range files {
		if policies.IsTest(file.Name) {
			module, err := engine.Parse(file)
			if err != nil {
				return nil, err
			}
			tested = append(tested, module)
		}
	}
	modules := map[string]*ast.Module{}
	for _, needed := range e.Needed(tested...) {
		modules[needed.Name] = needed.Parsed().Copy()
	}
	return modules, nil
}

func (s *Suite) runRego(ctx context.Context, e *engine.Engine, files []policies.File) error {
	modules, err := testModules(e, files)
	if len(modules) == 0 {
		return err
	}
	store, err := e.Store()
	if err != nil {
		// No rule needs the data, or the engine would have been refused.
		fmt.Fprintln(s.Out, "the data files are not loaded:", engine.OneLine(err.Error()))
	}
	results, err := tester.NewRunner().SetCompiler(engine.NewCompiler()).SetStore(store).SetModules(modules).SetCoverageQueryTracer(s.coverage).
		RaiseBuiltinErrors(true).CapturePrintOutput(true).RunTests(ctx, nil)
	if err != nil {
		return err
	}
	var all []*tester.Result
	for result := range results {
		all = append(all, result)
	}
	slices.SortFunc(all, func(a, b *tester.Result) int { return a.Location.Compare(b.Location) })
	for _, result := range all {
		if !result.Skip {
			s.record(fmt.Sprintf("%s:%d: %s", result.Location.File, result.Location.Row, result.Name), problemsOf(result), string(result.Output))
		}
	}
	return nil
}

func problemsOf(result *tester.Result) (problems []string) {
	if result.Error != nil {
		return []string{result.Error.Error()}
	} else if !result.Fail {
		return nil
	}
	for names, one := range result.SubResults.Iter {
		if one.Fail && len(one.SubResults) == 0 {
			problems = append(problems, "for the case "+engine.OneLine(strings.Join(names, "/")))
		}
	}
	slices.Sort(problems)
	return append(problems, "its body does not hold; print() shows the values, and `with input as` must give any parameters too")
}

func (s *Suite) record(name string, problems []string, printed string) {
	if len(problems) > 0 {
		s.Failed++
		fmt.Fprintf(s.Out, "FAIL %s\n     %s\n", name, strings.Join(problems, "\n     "))
	} else if s.Passed++; s.Verbose || printed != "" {
		fmt.Fprintf(s.Out, "ok   %s\n", name)
	}
	for line := range strings.Lines(printed) {
		fmt.Fprint(s.Out, "     ", line)
	}
}

func (s *Suite) writeCoverage(e *engine.Engine) {
	custom := map[string]*ast.Module{}
	for _, module := range e.Modules() {
		// Tables are data, and are read before any test runs.
		if module.Custom && !module.AddsToTables() {
			custom[module.Name] = module.Parsed()
		}
	}
	coverage := s.coverage.Report(custom)
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		file := coverage.Files[name]
		if file == nil {
			continue
		}
		var missed []string
		for _, lines := range file.NotCovered {
			missed = append(missed, fmt.Sprint(lines.Start.Row))
		}
		if fmt.Fprintf(s.Out, "coverage %3.0f%%  %s", file.Coverage, name); missed != nil {
			fmt.Fprintf(s.Out, "  (not run: line %s)", strings.Join(slices.Compact(missed), ", "))
		}
		fmt.Fprintln(s.Out)
	}
}
