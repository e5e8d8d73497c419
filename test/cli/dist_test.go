package cli

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"headroom/test/rig"
)

func TestBinariesFromAnArchiveAndFromACloneWorkElsewhere(t *testing.T) {
	if _, err := os.Stat(rig.Path(".git")); err != nil {
		t.Skip("this is no git checkout")
	}
	clone, elsewhere := t.TempDir(), t.TempDir()
	for _, args := range [][]string{
		{"git", "clone", "--quiet", "file://" + rig.Path(), "."},
		{"make", "build", "dist", "VERSION=v9.9.9", "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH},
		{"tar", "-xzf", "dist/headroom-v9.9.9-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz", "--strip-components=1", "-C", elsewhere},
		{"mv", "bin/headroom", filepath.Join(elsewhere, "cloned")},
	} {
		if output, code := run(t, clone, "", args[0], args[1:]...); code != 0 {
			t.Fatalf("%v: %s", args, output)
		}
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"headroom", "cloned"} {
		program := filepath.Join(elsewhere, name)
		version, _ := run(t, elsewhere, "", program, "version")
		output, code := run(t, elsewhere, read(t, rig.Path("testdata", "stories", "memory", "before.yaml")), program, "check", "-")
		if code != 1 || !strings.Contains(output, "need of 1190Mi") || !strings.Contains(version, "v9.9.9") {
			t.Errorf("%s gives %s%s", name, version, output)
		}
		rig.Need(t, "kube-apiserver", "etcd", "kubectl")
		cluster, err := rig.StartCluster(nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = cluster.InstallAndServe(program)
		if err = errors.Join(err, cluster.Stop()); err != nil {
			t.Errorf("%s does not serve: %v", name, err)
		}
	}
}
