package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/insight"
)

// Knowledge returns the tables, indexed.
func (e *Engine) Knowledge() *insight.Knowledge { return e.knowledge }

var tablesRoot = ast.Ref{ast.DefaultRootDocument, ast.StringTerm("tables")}

// firstTable returns a module of the package tables, which needs all the others.
func (e *Engine) firstTable() *Module {
	return e.modules[slices.IndexFunc(e.modules, (*Module).AddsToTables)]
}

// readTables takes the JSON of the built-in tables, if that has been prepared.
func (e *Engine) readTables(text []byte) (err error) {
	for _, file := range e.options.Data {
		if strings.HasPrefix(file.Folder, "tables/") && file.namedAsData() {
			return fmt.Errorf("%s: a data file cannot add to the tables; a Rego file of the package tables can, and it may read data from another folder", file.Name)
		}
	}
	if text == nil || e.touchesCustom(e.firstTable()) {
		if text, err = e.evaluateTables(); err != nil {
			return err
		}
	}
	var tables insight.Tables
	if err := json.Unmarshal(text, &tables, json.RejectUnknownMembers(true)); err != nil {
		return e.explainTables(err)
	}
	e.knowledge, err = insight.Index(tables)
	return err
}

// evaluateTables returns data.tables as JSON. Every file of that package adds to it.
func (e *Engine) evaluateTables() ([]byte, error) {
	compiled, err := e.compile(e.firstTable(), nil)
	if err != nil && strings.Contains(err.Error(), "conflicting rules") {
		return nil, fmt.Errorf("%w; a file under --policies adds to a table with `NAME contains ENTRY`", err)
	} else if err != nil {
		return nil, err
	}
	q, err := compiled.prepare(tablesRoot)
	if err != nil {
		return nil, err
	}
	// A reload has no review to answer, so it may wait for its turn.
	value, err := e.run(q, nil, newTurns(), time.Now().Add(time.Minute))
	if err != nil {
		return nil, fmt.Errorf("data.tables: %w", err)
	}
	// Rego writes a set as an array. A name that starts with _ is a helper, not a table.
	document := ast.MustJSON(value.Value).(map[string]any)
	maps.DeleteFunc(document, func(name string, _ any) bool { return strings.HasPrefix(name, "_") })
	return util.MustMarshalJSON(document), nil
}

func (e *Engine) explainTables(err error) error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	steps := slices.Collect(semantic.JSONPointer.Tokens())
	place := "data.tables"
	for _, module := range e.modules {
		if found := module.definitions(steps[0]); module.Custom && len(found) > 0 {
			place = fmt.Sprintf("%s:%d", module.Name, found[0].Location.Row)
		}
	}
	if errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("%s: %q is not a table, or a key of its entries; docs/writing-rules.md lists them", place, steps[len(steps)-1])
	}
	return fmt.Errorf("%s: in table %s, %s has the wrong type; docs/writing-rules.md lists them", place, steps[0], steps[len(steps)-1])
}
