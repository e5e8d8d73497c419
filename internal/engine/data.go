package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/util"

	"headroom/internal/spelling"
	"headroom/policies"
)

// MostFileBytes is the largest config, rule or data file, which is also the most that a ConfigMap holds.
const MostFileBytes = 1 << 20

// DataFile is a JSON or YAML file beside the custom rules.
type DataFile struct {
	policies.File
	// The folders between that of the rules and the file, with slashes. As in OPA, they are its place in data.
	Folder string
}

// documents is the data that files define. One read transaction, never closed, serves every evaluation.
type documents struct {
	root  ast.Object
	store storage.Store
	txn   storage.Transaction
}

func documentsOf(root ast.Object) *documents {
	store := inmem.NewFromASTObject(root)
	return &documents{root, store, storage.NewTransactionOrDie(context.Background(), store)}
}

var (
	noDocuments = sync.OnceValue(func() *documents { return documentsOf(ast.NewObject()) })
	// A manifest beside the rules is an example or a test. It may have several documents, or not parse.
	manifestLine = regexp.MustCompile(`(?m)^\x{feff}?apiVersion:`)
)

// namedAsData reports the names under which OPA's bundles have their data.
func (f DataFile) namedAsData() bool {
	name := path.Base(policies.Unflatten(filepath.ToSlash(f.Name)))
	return strings.TrimSuffix(name, path.Ext(name)) == "data"
}

// decode returns nil for a file that is empty, or a manifest that is not named as data.
func (f DataFile) decode() (*ast.Term, error) {
	text, unmarshal := []byte(strings.TrimPrefix(f.Text, "\ufeff")), util.Unmarshal
	if path.Ext(f.Name) == ".json" {
		unmarshal = util.UnmarshalJSON
	}
	if !f.namedAsData() && manifestLine.Match(text) || len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	} else if len(f.Text) > MostFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of 1 MiB", f.Name)
	}
	var decoded any
	err := unmarshal(text, &decoded)
	if syntax, located := errors.AsType[*json.SyntaxError](err); located {
		return nil, fmt.Errorf("%s:%d: %w", f.Name, 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w%s", f.Name, err, spelling.Invisible(f.Text))
	}
	term := ast.NewTerm(ast.MustInterfaceToValue(decoded))
	if decoded == nil || !f.namedAsData() && textAt(term, "apiVersion") != "" && textAt(term, "kind") != "" {
		return nil, nil
	}
	return term, nil
}

func readData(files []DataFile) (*documents, error) {
	root := ast.NewObject()
	for _, file := range files {
		term, err := file.decode()
		if err != nil {
			return nil, err
		} else if term == nil {
			continue
		}
		for _, folder := range slices.Backward(strings.FieldsFunc(file.Folder, func(r rune) bool { return r == '/' })) {
			term = ast.ObjectTerm(ast.Item(ast.StringTerm(folder), term))
		}
		mapping, fits := term.Value.(ast.Object)
		if !fits {
			return nil, fmt.Errorf("%s: a data file at the top of the folder must hold a mapping", file.Name)
		}
		if root, fits = root.Merge(mapping); !fits {
			return nil, fmt.Errorf("%s: another data file sets one of its keys too", file.Name)
		}
	}
	return documentsOf(root), nil
}

// Store returns what the data files hold.
func (e *Engine) Store() (storage.Store, error) {
	data, err := e.data()
	if err != nil {
		return nil, err
	}
	return data.store, nil
}

// dataFor returns the data that compiled modules need, and refuses a reference to what nothing defines, which could
// never hold. The files are parsed only if a reference may lead to them, so others of their kind can lie beside the rules.
func (e *Engine) dataFor(p *program) (data *documents, err error) {
	compiler := p.compiler
	open, withs := openReferences(compiler)
	if len(open) == 0 {
		return noDocuments(), nil
	}
	if data, err = e.data(); err != nil {
		return nil, err
	}
	for _, term := range open {
		ref := term.Value.(ast.Ref).ConstantPrefix()
		if len(compiler.GetRules(ref)) > 0 || data.has(ref) {
			continue
		}
		// A `with` supplies it only on the ways that lead through it. That of a test does nothing for the findings.
		if !replaces(withs, ref) || p.reached(ref)[term] {
			return nil, fmt.Errorf("%s: nothing defines %s: %s", term.Location, ref, data.whyMissing(ref))
		}
	}
	for _, name := range util.KeysSorted(compiler.Modules) {
		for _, rule := range compiler.Modules[name].Rules {
			if ref := rule.Ref().GroundPrefix(); data.has(ref) {
				return nil, fmt.Errorf("%s: a data file defines %s too", rule.Location, ref)
			}
		}
	}
	return data, nil
}

func (d *documents) has(ref ast.Ref) bool {
	_, missing := d.root.Find(ref[1:])
	return missing == nil
}

func (d *documents) whyMissing(ref ast.Ref) string {
	if parent := ref[:len(ref)-1]; len(parent) > 1 && d.has(parent) {
		return fmt.Sprintf("no data file has that key; if it may be absent, write object.get(%s, %s, DEFAULT)", parent, ref[len(parent)])
	}
	return "it is in no Rego file and no data file; a file's place is the path of its folder, and one with an apiVersion counts only if it is named data.yaml or data.json"
}

// openReferences returns those into data that lead into no Rego rule, and every `with`.
func openReferences(compiler *ast.Compiler) (open []*ast.Term, withs []*ast.With) {
	for _, name := range util.KeysSorted(compiler.Modules) {
		for _, rule := range compiler.Modules[name].Rules {
			ast.WalkWiths(rule, func(with *ast.With) bool { withs = append(withs, with); return false })
			ast.WalkTerms(rule, func(term *ast.Term) bool {
				if ref, isRef := term.Value.(ast.Ref); isRef && ref.HasPrefix(ast.DefaultRootRef) && len(compiler.GetRulesForVirtualDocument(ref.ConstantPrefix())) == 0 {
					open = append(open, term)
				}
				return false
			})
		}
	}
	return open, withs
}
