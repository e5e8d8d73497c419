package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/config"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// Finding is one thing that a rule found in one object.
type Finding struct {
	Rule      string
	Severity  config.Severity
	Message   string // on one line
	Field     string
	Container string
	// With Rule, what identifies the finding from one version of the object to the next.
	Subject string
	Over    float64
	// Set where the rule itself knows whether the write under admission makes things worse.
	Worse *bool
	// The rule did not finish. Such a finding never ratchets.
	Failed bool
	Patch  *Patch // only where the rule denies, and the object may be patched

	defaultSeverity config.Severity
}

// Patch is a change that mends a finding.
type Patch struct {
	Edits []object.Edit
	Says  string
	// It is made only by mutation: overwrite and fix --overwrite.
	Overwrites bool
	// Entries for the filled annotation.
	Record map[string]string
}

// AllowedBy reports whether a mutation mode makes the patch.
func (p *Patch) AllowedBy(mode string) bool {
	return mode == config.MutationOverwrite || mode == config.MutationFill && !p.Overwrites
}

var (
	findingKeys = []string{"message", "field", "container", "subject", "over", "worse", "severity", "default_severity", "patch"}
	patchKeys   = []string{"set", "says", "overwrites", "record"}
)

// OneLine makes text safe for a warning, a log or a terminal. The API server drops a warning with a control character.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)
}

func textAt(term *ast.Term, key string) string {
	if member := term.Get(ast.InternedTerm(key)); member != nil {
		text, _ := member.Value.(ast.String)
		return string(text)
	}
	return ""
}

func wholeAt(term *ast.Term, key string) (whole int64) {
	if member := term.Get(ast.InternedTerm(key)); member != nil {
		number, _ := member.Value.(ast.Number)
		whole, _ = number.Int64()
	}
	return whole
}

func eachElement(term *ast.Term, visit func(*ast.Term)) (isCollection bool) {
	if term == nil {
		return false
	}
	collection, isCollection := term.Value.(interface{ Foreach(func(*ast.Term)) })
	if isCollection {
		collection.Foreach(visit)
	}
	return isCollection
}

// readMembers hands each member of an object to read, which reports whether it has the right type.
func readMembers(term *ast.Term, what string, keys []string, read func(key string, value *ast.Term) (bool, error)) error {
	members, isObject := term.Value.(ast.Object)
	if !isObject {
		return fmt.Errorf("a %s must be an object with %s", what, keys[0])
	}
	return members.Iter(func(key, value *ast.Term) error {
		name, _ := key.Value.(ast.String)
		if !slices.Contains(keys, string(name)) {
			return fmt.Errorf("a %s has no key %s%s", what, key, cmp.Or(spelling.Hint(string(name), keys), "; its keys are "+strings.Join(keys, ", ")))
		}
		valid, err := read(string(name), value)
		if err == nil && !valid {
			err = fmt.Errorf("the %s of a %s cannot be this %s", string(name), what, ast.ValueName(value.Value))
		}
		return err
	})
}

func readFinding(term *ast.Term, o *object.Object) (f Finding, err error) {
	err = readMembers(term, "finding", findingKeys, func(key string, value *ast.Term) (bool, error) {
		text, isText := value.Value.(ast.String)
		switch key {
		case "message":
			f.Message = OneLine(string(text))
		case "field":
			f.Field = string(text)
			_, err := object.ParsePath(f.Field)
			return isText, err
		case "container":
			f.Container = string(text)
		case "subject":
			f.Subject = string(text)
		case "severity":
			f.Severity = config.ParseSeverity(string(text))
			return f.Severity != 0, nil
		case "default_severity":
			f.defaultSeverity = config.ParseSeverity(string(text))
			return f.defaultSeverity != 0, nil
		case "over":
			number, _ := value.Value.(ast.Number)
			over, isNumber := number.Float64()
			f.Over = over
			return isNumber, nil
		case "worse":
			worse, isBool := value.Value.(ast.Boolean)
			f.Worse = (*bool)(&worse)
			return isBool, nil
		case "patch":
			var err error
			f.Patch, err = readPatch(value, o)
			return true, err
		}
		return isText, nil
	})
	if err == nil && f.Message == "" {
		err = errors.New("a finding has no message")
	}
	f.Subject = cmp.Or(f.Subject, f.Container, f.Field, f.Message)
	return f, err
}

// readPatch returns nil for a patch that is null.
func readPatch(term *ast.Term, o *object.Object) (*Patch, error) {
	if _, none := term.Value.(ast.Null); none {
		return nil, nil
	}
	patch, stated := &Patch{}, false
	err := readMembers(term, "patch", patchKeys, func(key string, value *ast.Term) (valid bool, err error) {
		switch key {
		case "says":
			text, isText := value.Value.(ast.String)
			patch.Says, valid = OneLine(string(text)), isText
		case "overwrites":
			overwrites, isBool := value.Value.(ast.Boolean)
			patch.Overwrites, stated, valid = bool(overwrites), true, isBool
		case "record":
			valid = ast.As(value.Value, &patch.Record) == nil
		case "set":
			var fields ast.Object
			if fields, valid = value.Value.(ast.Object); valid {
				err = fields.Iter(patch.addEdit)
			}
		}
		return valid, err
	})
	if err != nil || len(patch.Edits) == 0 {
		return nil, cmp.Or(err, errors.New("a patch sets nothing"))
	}
	var fields []string
	for _, edit := range patch.Edits {
		fields = append(fields, edit.Path.String())
		patch.Overwrites = patch.Overwrites || !stated && edit.Path.Stated(o.Raw)
	}
	patch.Says = cmp.Or(patch.Says, OneLine("set "+strings.Join(fields, " and ")))
	return patch, nil
}

func (p *Patch) addEdit(field, value *ast.Term) error {
	text, _ := field.Value.(ast.String)
	path, err := object.ParsePath(string(text))
	if err != nil || len(path) == 0 {
		return fmt.Errorf("a patch cannot set %s, which is no field", field)
	}
	native, err := ast.JSON(value.Value)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(native)
	p.Edits = append(p.Edits, object.Edit{Path: path, Value: encoded})
	return err
}
