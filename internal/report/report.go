// Package report writes an audit's findings in each output format, and keeps baselines.
package report

import (
	"slices"
	"strings"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
)

// Report is the outcome of one audit.
type Report struct {
	Objects int `json:"objects"`
	// How many of those are workloads, all of which were judged.
	Workloads int `json:"workloads"`
	// Set where the input deploys to several.
	Clusters []string           `json:"clusters,omitempty"`
	Findings []Finding          `json:"findings"`
	Skipped  []manifest.Problem `json:"skipped"`
	Errors   []manifest.Problem `json:"errors"`
	// How many findings a baseline took out.
	Baselined int `json:"baselined,omitzero"`
	// Set where a cluster was read.
	Used *Used `json:"used,omitzero"`
	// Some object is of a kind that a rule judges.
	JudgedAny bool `json:"-"`
}

// SkippedSources counts the charts, overlays, releases and Applications that were left out, in whole or in part.
func (r *Report) SkippedSources() (count int) {
	for _, p := range r.Skipped {
		if p.Source {
			count++
		}
	}
	return count
}

// JoinClusters says once what was found alike in several clusters, and names none where it is in all.
func (r *Report) JoinClusters() {
	clusters := map[Finding][]string{}
	var joined []Finding
	for _, f := range r.Findings {
		cluster := f.Cluster
		if f.Cluster = ""; clusters[f] == nil {
			joined = append(joined, f)
		}
		clusters[f] = append(clusters[f], cluster)
	}
	for i, f := range joined {
		if names := slices.Compact(clusters[f]); len(names) < len(r.Clusters) {
			joined[i].Cluster = strings.Join(names, ", ")
		}
	}
	r.Findings, r.Skipped, r.Errors = joined, manifest.Told{}.Untold(r.Skipped), manifest.Told{}.Untold(r.Errors)
}

// Used says where the config and the custom rules came from.
type Used struct {
	Config   string `json:"config"`
	Policies string `json:"policies"`
}

func (u *Used) String() string {
	return engine.OneLine("config: " + u.Config + "; custom rules: " + u.Policies)
}

// Finding is one finding and its place. An object from a cluster has no file.
type Finding struct {
	Rule      string          `json:"rule"`
	Severity  config.Severity `json:"severity"`
	Kind      string          `json:"kind"`
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Container string          `json:"container,omitempty"`
	Field     string          `json:"field"`
	Message   string          `json:"message"`
	Fixable   bool            `json:"fixable"`
	File      string          `json:"file,omitempty"`
	Line      int             `json:"line,omitzero"`
	// The key of a chart's values that feeds the field.
	ValuesKey string `json:"valuesKey,omitempty"`
	// What rendered or deploys the object, and where.
	Source  string `json:"source,omitempty"`
	Cluster string `json:"cluster,omitempty"`

	Subject    string  `json:"-"`
	Over       float64 `json:"-"`
	Failed     bool    `json:"-"`
	Overwrites bool    `json:"-"` // fixing it takes --overwrite
	// The name of its release, if that is named after its chart.
	DefaultRelease string `json:"-"`
	// The object as its file names it, before an overlay or an Application places it.
	Written object.Key `json:"-"`
}

// origin tells a finding from its like in another overlay or cluster. It is empty for a plain file of one cluster.
func (f *Finding) origin() string {
	var parts []string
	if f.Source != "" {
		parts = append(parts, "from "+f.Source)
	}
	if f.Cluster != "" {
		parts = append(parts, "cluster "+f.Cluster)
	}
	return engine.OneLine(strings.Join(parts, ", "))
}

// about is origin, with the key of the values to change.
func (f *Finding) about() string {
	if f.ValuesKey == "" {
		return f.origin()
	}
	return f.origin() + ", value " + engine.OneLine(f.ValuesKey)
}

// annotation is all that a note beside a line has to say.
func (f *Finding) annotation() string {
	if about := f.about(); about != "" {
		return f.object() + ": " + f.Message + " (" + about + ")"
	}
	return f.object() + ": " + f.Message
}

func (f *Finding) object() string {
	return engine.OneLine(object.Key{Kind: f.Kind, Namespace: f.Namespace, Name: f.Name}.String())
}

// The exit codes of an audit.
const (
	ExitPassed   = 0
	ExitFindings = 1
	ExitError    = 2
)

// ExitCode is the same for every format.
func (r *Report) ExitCode(failOn config.Severity) int {
	if len(r.Errors) > 0 {
		return ExitError
	}
	for i := range r.Findings {
		if r.Findings[i].Severity >= failOn {
			return ExitFindings
		}
	}
	return ExitPassed
}
