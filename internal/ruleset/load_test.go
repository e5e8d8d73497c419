package ruleset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/test/sample"
)

const greeting = `# METADATA
# custom: {kinds: [Deployment], severity: deny}
package rules.greeting

findings contains {"message": data.team.word}
`

func folderOf(t *testing.T, files map[string]string) Sources {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	return Sources{Policies: []string{folder}}
}

// said returns the one denial of a valid workload, or why the rules did not load.
func said(t *testing.T, e *engine.Engine, err error) string {
	if err != nil {
		return err.Error()
	}
	return e.Audit(budget.New(), sample.Object(t, sample.Workload{}), config.Deny)[0].Message
}

func TestADataFileGoesUnderItsFolders(t *testing.T) {
	for _, row := range []struct{ name, text, want string }{
		{"team/data.json", `{"word": "hello"}`, "hello"},
		{"team/any.yml", "\ufeffword: hello\r\n", "hello"},
		{"team..data.yaml", "word: hello", "hello"},
		{"top.yaml", "team: {word: hello}", "hello"},
		{"team.yaml", "word: hello", "nothing defines data.team.word"},
		{".hidden/team/data.yaml", "word: hello", "nothing defines"},
		{"team/pod.yaml", "apiVersion: v1\nkind: Pod\nword: hello", "nothing defines"},
		{"team/data.yaml", "apiVersion: v1\nkind: Pod\nword: hello", "hello"},
		{"team..data.json", `{"apiVersion": "v1", "kind": "Pod", "word": "hello"}`, "hello"},
		{"team/data.json", inUTF16(`{"word": "hello"}`), "hello"},
		{"team/data.json", "{\n\"word\": \"hello\",\n}", "data.json:3: invalid character"},
		{"team/data.yaml", "other: hello", `write object.get(data.team, "word", DEFAULT)`},
		{"tables/data.json", `{"shells": ["fish"]}`, "a data file cannot add to the tables"},
		{"list.json", "[]", "must hold a mapping"},
		{"team/data.yaml", "word: " + strings.Repeat("x", engine.MostFileBytes), "larger than the limit of 1 MiB"},
	} {
		e, err := folderOf(t, map[string]string{"greeting.rego": greeting, row.name: row.text}).Load(engine.Options{})
		if got := said(t, e, err); !strings.Contains(got, row.want) {
			t.Errorf("%s: got %.200s", row.name, got)
		}
	}
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestRegoIsReadAsItIsSaved(t *testing.T) {
	for _, text := range []string{inUTF16(greeting), "\ufeff" + strings.ReplaceAll(greeting, "\n", "\r\n")} {
		e, err := folderOf(t, map[string]string{"greeting.rego": text, "team/data.yaml": "word: hello"}).Load(engine.Options{})
		if got := said(t, e, err); got != "hello" {
			t.Errorf("got %s", got)
		}
	}
}

func TestDataThatOneExpressionReplacesIsThereForTheRest(t *testing.T) {
	const mock = `test_it if findings with data.team as {"word": "mock"}`
	e, err := folderOf(t, map[string]string{"greeting.rego": greeting + mock, "team/data.yaml": "word: hello"}).Load(engine.Options{})
	if got := said(t, e, err); got != "hello" {
		t.Errorf("got %s", got)
	}
}

func TestALoopOfLinksIsNamed(t *testing.T) {
	sources := folderOf(t, nil)
	if err := os.Symlink(".", filepath.Join(sources.Policies[0], "again")); err != nil {
		t.Skip(err)
	}
	if _, err := sources.Load(engine.Options{}); err == nil || !strings.Contains(err.Error(), "does a link lead back") {
		t.Errorf("got %v", err)
	}
}

func TestInstalledRulesBringTheirData(t *testing.T) {
	installed := Installed{Name: "ConfigMap", Files: map[string]string{"greeting.rego": greeting, "team..data.yaml": "word: hello"}}
	e, origin, err := Sources{}.LoadOver(installed, engine.Options{})
	if got := said(t, e, err); got != "hello" || origin.Policies != "ConfigMap" {
		t.Errorf("got %s from %+v", got, origin)
	}
}

func TestAChangeToDataAloneIsReloaded(t *testing.T) {
	sources := folderOf(t, map[string]string{"greeting.rego": greeting, "team/data.yaml": "word: hello"})
	live, err := sources.Start(engine.Options{})
	if err != nil || os.WriteFile(filepath.Join(sources.Policies[0], "team", "data.yaml"), []byte("word: goodbye"), 0o600) != nil {
		t.Fatal("cannot start: ", err)
	}
	reloaded := make(chan error, 1)
	go live.Follow(t.Context(), func(err error) { reloaded <- err })
	err = <-reloaded
	if got := said(t, live.Engine(), err); got != "goodbye" {
		t.Errorf("got %s", got)
	}
}
