// Package config reads headroom.yaml, and says which settings apply to an object.
package config

import (
	"path"
	"slices"
	"time"

	"gopkg.in/yaml.v3"
)

// Severity is what a finding does. A higher one is stricter.
type Severity int

// The severities. The zero value is "not set".
const (
	Off Severity = iota + 1
	Info
	Warn
	Deny
)

var severityNames = []string{"", "off", "info", "warn", "deny"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ParseSeverity reads a name. It returns 0 for an unknown one.
func ParseSeverity(name string) Severity { return Severity(max(slices.Index(severityNames, name), 0)) }

// The values of mode and of mutation.
const (
	ModeEnforce       = "enforce"
	ModeWarn          = "warn"
	MutationFill      = "fill"
	MutationOverwrite = "overwrite"
	MutationOff       = "off"
)

// ScaleUpRule is the rule whose parameters the scaleUp setting holds.
const ScaleUpRule = "scale-up-rate"

// Config is a whole headroom.yaml. The zero value is the defaults.
type Config struct {
	File string // for messages
	Settings
	Overrides []Override
	Targets   []Target
}

// Settings are those of the whole cluster, or of an override. Empty ones are not set.
type Settings struct {
	Mode, Mutation string
	Rules          map[string]*Rule
}

// Rule is the settings of one rule.
type Rule struct {
	Line       int
	Severity   Severity
	Parameters map[string]*yaml.Node // their types are the rule's to say
}

// Override is settings for a part of the cluster.
type Override struct {
	Index  int // its place in the list
	Match  Match
	Reason string
	Ends   time.Time // zero for never
	Settings
}

// Match selects objects and users. Every stated part must match; of a list of globs, any one.
type Match struct {
	Namespace, Name, Kind, User, Group []string
	// The object's controller, as Kind or Kind/name.
	Owner []string
	// With this, the override holds only for what is found in these containers.
	Container []string
	Labels    map[string]string
}

// Labels are those of an object.
type Labels interface {
	Has(key string) bool
	Get(key string) string
}

// Subject is an object, and in admission the user who writes it.
type Subject struct {
	Kind, Namespace, Name string
	Labels                Labels
	User                  string
	Groups                []string
	OwnerKind, OwnerName  string
	// Empty for the object as a whole.
	Container string
}

func (m *Match) matches(s *Subject) bool {
	for key, pattern := range m.Labels {
		if s.Labels == nil || !s.Labels.Has(key) || !anyGlob([]string{pattern}, s.Labels.Get(key)) {
			return false
		}
	}
	return anyGlob(m.Namespace, s.Namespace) && anyGlob(m.Name, s.Name) && anyGlob(m.Kind, s.Kind) &&
		(m.Owner == nil || s.OwnerKind != "" && (anyGlob(m.Owner, s.OwnerKind) || anyGlob(m.Owner, s.OwnerKind+"/"+s.OwnerName))) &&
		(m.User == nil || s.User != "" && anyGlob(m.User, s.User)) &&
		(m.Group == nil || slices.ContainsFunc(s.Groups, func(group string) bool { return anyGlob(m.Group, group) }))
}

func anyGlob(patterns []string, value string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, value) // patterns are checked when they are read
		return matched
	})
}

// Applied is the settings that apply to one subject, weakest first.
type Applied struct {
	Layers []*Settings
	// The overrides among them.
	Overrides []*Override
	// An override for some containers matches too.
	VariesByContainer bool
}

// For returns the settings of a subject. Setting by setting, the last matching override wins.
func (c *Config) For(subject Subject, now time.Time) Applied {
	applied := Applied{Layers: []*Settings{&c.Settings}}
	for i := range c.Overrides {
		if o := &c.Overrides[i]; (o.Ends.IsZero() || now.Before(o.Ends)) && o.Match.matches(&subject) {
			if o.Match.Container != nil && (subject.Container == "" || !anyGlob(o.Match.Container, subject.Container)) {
				applied.VariesByContainer = true
				continue
			}
			applied.Layers, applied.Overrides = append(applied.Layers, &o.Settings), append(applied.Overrides, o)
		}
	}
	return applied
}

func last[T comparable](a Applied, fallback T, of func(*Settings) T) T {
	var unset T
	for i := len(a.Layers) - 1; i >= 0; i-- { // slices.Backward would allocate, for each rule of each review
		if value := of(a.Layers[i]); value != unset {
			return value
		}
	}
	return fallback
}

// Enforcing reports whether denials deny.
func (a Applied) Enforcing() bool {
	return last(a, ModeEnforce, func(s *Settings) string { return s.Mode }) == ModeEnforce
}

// EnforcesOwned reports an override that names the object's controller, and enforces or has a rule deny. Without one,
// what a controller makes gets warnings at most.
func (a Applied) EnforcesOwned(rule string) bool {
	return slices.ContainsFunc(a.Overrides, func(o *Override) bool {
		return o.Match.Owner != nil && (o.Mode == ModeEnforce || o.Rules[rule] != nil && o.Rules[rule].Severity == Deny)
	})
}

// Mutation returns fill, overwrite or off. Without enforcement nothing is mutated.
func (a Applied) Mutation() string {
	if !a.Enforcing() {
		return MutationOff
	}
	return last(a, MutationFill, func(s *Settings) string { return s.Mutation })
}

// Severity returns that of a rule.
func (a Applied) Severity(rule string, fallback Severity) Severity {
	return last(a, fallback, func(s *Settings) Severity {
		if setting := s.Rules[rule]; setting != nil {
			return setting.Severity
		}
		return 0
	})
}
