package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headroom/internal/manifest"
)

func TestAFileIsReadAgainOnlyIfThatCouldDiffer(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "web.yaml"), []byte(deployment), 0o600); err != nil {
		t.Fatal(err)
	}
	options := manifest.Options{Namespace: "shop", Reads: func(string, string) bool { return true }}
	first := manifest.Read([]string{folder}, options)
	options.Earlier = manifest.Remember(first)

	again := manifest.Read([]string{folder}, options)[0]
	if d := again.Documents[0]; d.Object != first[0].Documents[0].Object || d.File != again || again == first[0] {
		t.Error("a second reading must share the objects, and only those")
	}
	edited := options.Find([]string{folder})[0].Holding([]byte(strings.ReplaceAll(deployment, "web", "api")))
	if o := manifest.Objects(options.ReadFound([]manifest.Found{edited}))[0]; o.Name != "api" {
		t.Errorf("the edited file holds %s", o.Key)
	}
	options.Namespace = "other"
	if o := manifest.Objects(manifest.Read([]string{folder}, options))[0]; o.Namespace != "other" {
		t.Errorf("in another namespace the file holds %s", o.Key)
	}
}
