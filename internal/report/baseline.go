package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"headroom/internal/object"
)

const baselineVersion = 1

// Baseline is the findings that a repository has accepted for now, and how far over each was.
type Baseline map[identity]float64

// identity has no file or line, so that moving an object does not make its findings new.
type identity struct {
	Rule      string `json:"rule"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Subject   string `json:"subject"`
}

func (f *Finding) identity() identity {
	return identity{f.Rule, f.Kind, f.Namespace, f.Name, f.Subject}
}

// identities adds those in the baselines of version 0.1.0, which called every release "release". A chart may put its own
// name after that one. That version also judged a base as it is written, unless another file has that object now.
func (f *Finding) identities(files map[identity]string) []identity {
	all := []identity{f.identity()}
	if f.Written.Kind == f.Kind {
		id := identity{f.Rule, f.Kind, cmp.Or(f.Written.Namespace, "default"), f.Written.Name, f.Subject}
		if file, taken := files[id]; !taken || file == f.File {
			all = append(all, id)
		}
	}
	if f.DefaultRelease != "" {
		for _, earlier := range []string{"release", "release-" + f.DefaultRelease} {
			for _, subject := range []string{f.Subject, strings.Replace(f.Subject, f.DefaultRelease, earlier, 1)} {
				all = append(all, identity{f.Rule, f.Kind, f.Namespace, strings.Replace(f.Name, f.DefaultRelease, earlier, 1), subject})
			}
		}
	}
	return all
}

type baselineFile struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

type baselineEntry struct {
	identity
	Over float64 `json:"over,omitzero"`
}

func (b Baseline) accept(id identity, over float64) {
	if earlier, seen := b[id]; !seen || over > earlier {
		b[id] = over
	}
}

// BaselineOf accepts all of a report's findings, except those of rules that failed.
func BaselineOf(r *Report) Baseline {
	baseline := Baseline{}
	for i := range r.Findings {
		if f := &r.Findings[i]; !f.Failed {
			baseline.accept(f.identity(), f.Over)
		}
	}
	return baseline
}

// ReadBaseline reads what Encode wrote.
func ReadBaseline(from io.Reader) (Baseline, error) {
	var file baselineFile
	if err := json.UnmarshalRead(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), &file); err != nil {
		return nil, fmt.Errorf("not a baseline: %w", err)
	}
	if file.Version != baselineVersion {
		return nil, fmt.Errorf("baseline version %d is not one that this release reads (%d)", file.Version, baselineVersion)
	}
	baseline := Baseline{}
	for _, entry := range file.Findings {
		// Version 0.1.0 did not measure this rule's findings, which are never over by nothing.
		if entry.Rule == "memory-equal" && entry.Over == 0 {
			entry.Over = math.MaxFloat64
		}
		baseline.accept(entry.identity, entry.Over)
		// It also gave a namespace to kinds that have none.
		if object.NamesGlobalKind(entry.Kind) {
			entry.Namespace = ""
			baseline.accept(entry.identity, entry.Over)
		}
	}
	return baseline, nil
}

// Encode writes the baseline sorted, so that its diffs are small.
func (b Baseline) Encode() ([]byte, error) {
	file := baselineFile{Version: baselineVersion}
	for _, id := range slices.SortedFunc(maps.Keys(b), func(x, y identity) int {
		return slices.Compare([]string{x.Namespace, x.Name, x.Kind, x.Rule, x.Subject}, []string{y.Namespace, y.Name, y.Kind, y.Rule, y.Subject})
	}) {
		file.Findings = append(file.Findings, baselineEntry{id, b[id]})
	}
	var text bytes.Buffer
	err := WriteIndented(&text, file)
	return text.Bytes(), err
}

// Subtract takes the findings that are neither new nor worse out of a report.
func (b Baseline) Subtract(r *Report) {
	if len(b) == 0 {
		return
	}
	before, files := len(r.Findings), map[identity]string{}
	for i := range r.Findings {
		files[r.Findings[i].identity()] = r.Findings[i].File
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		return !f.Failed && slices.ContainsFunc(f.identities(files), func(id identity) bool {
			over, accepted := b[id]
			return accepted && f.Over <= over
		})
	})
	r.Baselined = before - len(r.Findings)
}
