package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// mount is a folder as the kubelet keeps a ConfigMap: each file is a link through ..data, which it swaps.
type mount struct {
	stage
	version int
}

func (m *mount) path(name string) string { return filepath.Join(m.Folder, "mount", name) }

func (m *mount) swap(files map[string]string) {
	m.version++
	folder := fmt.Sprint("..version", m.version)
	for name, content := range files {
		m.file(filepath.Join("mount", folder, name), content)
	}
	m.must(os.Symlink(folder, m.path("..next")))
	m.must(os.Rename(m.path("..next"), m.path("..data")))
	for name := range files {
		if _, err := os.Lstat(m.path(name)); err != nil {
			m.must(os.Symlink(filepath.Join("..data", name), m.path(name)))
		}
	}
	m.must(os.RemoveAll(m.path(fmt.Sprint("..version", m.version-1))))
}

// Only a rule and a config of the same version admit the good object, and deny the bad one.
func versioned(n int) map[string]string {
	return map[string]string{
		"headroom.yaml": fmt.Sprintf("rules: {paired: {parameters: {version: %d}}}", n),
		"paired.rego": fmt.Sprintf(`# METADATA
# custom: {kinds: [Deployment], severity: deny, parameters: {version: 0}}
package rules.paired

findings contains {"message": "version %d"} if (input.name == "bad") == (input.parameters.version == %[1]d)
`, n),
	}
}

func TestReloadingUnderLoad(t *testing.T) {
	s := newStage(t, nil)
	m := &mount{stage: s}
	m.swap(versioned(0))
	w := s.serve("--config", m.path("headroom.yaml"), "--policies", m.path(""))
	load := s.startTraffic(workload{}, workload{Name: "bad"})
	const reloads = 100
	for n := 1; n <= reloads; n++ {
		m.swap(versioned(n))
		s.awaitMetric(w, `headroom_reloads_total{result="success"}`, float64(n))
	}
	s.refusesApply("[paired] version 100", workload{Name: "bad"})

	broken := versioned(reloads + 1)
	broken["paired.rego"] += "findings contains input.nmae"
	m.swap(broken)
	s.awaitMetric(w, "headroom_reload_failing", 1)
	s.refusesApply("[paired] version 100", workload{Name: "bad"})
	s.contains(w.Output(), "reload failed", "paired.rego:6")
	m.swap(versioned(reloads + 2))
	s.awaitMetric(w, "headroom_reload_failing", 0)
	s.settle(load, "reloading", 0)
}
