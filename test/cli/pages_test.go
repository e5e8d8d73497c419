package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headroom/test/rig"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// Each command of a page is run, in order, and must print what the page shows. A line of ... stands for any lines.
func TestThePagesShowWhatTheCommandsPrint(t *testing.T) {
	rig.Need(t, "helm")
	for _, page := range []string{"README.md", "docs/words.md", "docs/connections.md", "docs/getting-started.md", "docs/recipes.md", "docs/repositories.md", "docs/sizing.md",
		"docs/configuration.md", "docs/ci.md", "docs/memory.md", "docs/settings.md"} {
		folder := t.TempDir()
		for _, name := range []string{"examples", "testdata"} {
			if err := os.Symlink(rig.Path(name), filepath.Join(folder, name)); err != nil {
				t.Fatal(err)
			}
		}
		for _, block := range consoleBlock.FindAllStringSubmatch(read(t, rig.Path(page)), -1) {
			for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
				command, shown, _ := strings.Cut(step, "\n")
				if strings.HasPrefix(command, "kubectl ") {
					continue
				}
				pattern := strings.NewReplacer("\n\\.\\.\\.", "(?s:.*)").Replace(regexp.QuoteMeta("\n" + strings.TrimSpace(shown)))
				if output, code := run(t, folder, "", "bash", "-c", command); code > 1 || !regexp.MustCompile("^"+pattern+"$").MatchString("\n"+strings.TrimSpace(output)) {
					t.Errorf("%s: %s exits with %d, and prints\n%s", page, command, code, output)
				}
			}
		}
	}
}
