package object

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"headroom/internal/spelling"
)

// The annotations, without Prefix.
const (
	threadsName     = "threads"
	perThreadName   = "per-thread-mib"
	baseName        = "base-mib"
	bufferName      = "buffer-mib"
	probeName       = "probe-depends-on"
	connectionsName = "connections"
	featuresName    = "session-features"
	longestJobName  = "longest-job-seconds"
	BreakGlassName  = "break-glass"
	FilledName      = "filled"
)

var (
	containerNames  = []string{threadsName, perThreadName, baseName, bufferName, probeName}
	declaredNames   = append(slices.Clone(containerNames), connectionsName, featuresName, longestJobName, BreakGlassName, FilledName)
	sessionFeatures = []string{"advisory-locks", "listen-notify", "session-variables", "prepared-statements"}
)

// Declared is what an object's annotations say of the whole of it.
type Declared struct {
	Connections []Connections
	// The budgets that are named with no number, which is left to be read.
	Named            []string
	ConnectionsField string
	Features         []string
	FeaturesField    string
	LongestJob       *LongestJob
	BreakGlass       *BreakGlass
	Filled           map[string]string // what the mutator added
	Faults           []Fault

	digest uint64 // of the annotations that were read
}

var digestSeed = maphash.MakeSeed()

// SameSource reports whether both were read from the same annotations.
func (d *Declared) SameSource(other *Declared) bool { return d.digest == other.digest }

// LongestJob is the longest that a worker may need to finish what it holds.
type LongestJob struct {
	Seconds int64  `json:"seconds"`
	Field   string `json:"field"`
}

// BreakGlass asks for denials to be warnings for a while.
type BreakGlass struct {
	Until  time.Time
	Reason string
}

// Fault is an annotation that cannot be used. It never holds the value.
type Fault struct {
	// unknown-key, bad-value, no-container, no-suffix (the key describes the whole workload), or no-per-thread.
	Problem string `json:"problem"`
	// The whole key.
	Key string `json:"key"`
	// The key without its prefix and container suffix.
	Name  string `json:"name"`
	Field string `json:"field"`
	// The key or container that was probably meant.
	Nearest string `json:"nearest,omitempty"`
	// For no-per-thread: the container that it describes. There a heap cap can stand in for per-thread-mib.
	Container string `json:"container,omitempty"`
}

// layer is the annotations of one metadata block.
type layer struct {
	field string
	annotations
}

// source is one annotation and its place.
type source struct {
	annotation
	layerField   string
	name, suffix string
	suffixed     bool
}

func (s source) field() string { return annotationField(s.layerField, s.key) }

// declare reads the layers, outermost first, so that the innermost wins key by key.
func (o *Object) declare(layers ...layer) {
	sources := make([]source, 0, 8)
	defaultContainer := ""
	for _, l := range layers {
		for _, entry := range l.entries {
			if entry.key != deploymentRevisionKey {
				o.Declared.digest += maphash.Comparable(digestSeed, entry)
			}
			if entry.key == defaultContainerKey {
				defaultContainer = entry.value
			} else if rest, ours := strings.CutPrefix(entry.key, Prefix); ours {
				s := source{annotation: annotation{entry.key, strings.TrimSpace(entry.value)}, layerField: l.field}
				s.name, s.suffix, s.suffixed = strings.Cut(rest, ".")
				sources = append(sources, s)
			} else if name := meantName(entry.key); name != "" {
				o.fault(source{annotation: entry, layerField: l.field, name: name}, "unknown-key", Prefix+name)
			}
		}
	}
	// A key that names its container wins over one that does not.
	for _, suffixed := range [...]bool{false, true} {
		for _, s := range sources {
			if s.suffixed == suffixed {
				o.read(s, defaultContainer)
			}
		}
	}
	if pod := o.Pod(); pod != nil && len(sources) > 0 {
		for i := range pod.Containers {
			o.finishContainer(&pod.Containers[i])
		}
	}
}

func (o *Object) fault(s source, problem, nearest string) {
	o.Declared.Faults = append(o.Declared.Faults, Fault{Problem: problem, Key: s.key, Name: s.name, Field: s.field(), Nearest: nearest})
}

func (o *Object) read(s source, defaultContainer string) {
	valid := true
	switch {
	case slices.Contains(containerNames, s.name):
		valid = o.sizingFor(s, defaultContainer).read(s)
	case !slices.Contains(declaredNames, s.name):
		o.fault(s, "unknown-key", spelling.Nearest(s.name, declaredNames))
	case s.suffixed:
		o.fault(s, "no-suffix", "")
	default:
		valid = o.Declared.read(s)
	}
	if !valid {
		o.fault(s, "bad-value", "")
	}
}

// sizingFor returns the sizing that an annotation belongs to. On an object with no containers, where tools that
// annotate everything alike put it, only its value is checked.
func (o *Object) sizingFor(s source, defaultContainer string) *Sizing {
	pod := o.Pod()
	if pod == nil || len(pod.Containers) == 0 {
		return new(Sizing)
	}
	c := pod.Container(defaultContainer)
	if s.suffixed {
		if c = pod.Container(s.suffix); c == nil {
			names := make([]string, len(pod.Containers))
			for i := range names {
				names[i] = pod.Containers[i].Name
			}
			o.fault(s, "no-container", spelling.Nearest(s.suffix, names))
			return new(Sizing)
		}
	} else if c == nil || defaultContainer == "" {
		c = &pod.Containers[0]
	}
	if c.Sizing == nil {
		c.Sizing = new(Sizing)
	}
	return c.Sizing
}

func (o *Object) finishContainer(c *Container) {
	if z := c.Sizing; z != nil && z.PerThreadField == "" {
		for _, part := range z.parts {
			o.fault(part, "no-per-thread", "")
			o.Declared.Faults[len(o.Declared.Faults)-1].Container = c.Name
		}
	}
	if o.Declared.Filled == nil {
		return
	}
	// The API server respells quantities, so the record is compared by value.
	for name, stated := range map[string]*Quantity{"limit": c.Memory.Limit, "request": c.Memory.Request} {
		if recorded, err := ParseQuantity(o.Declared.Filled[name+"."+c.Name]); err == nil && stated != nil {
			stated.Filled = recorded.Value() == stated.Value
		}
	}
}

func parseWhole(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int64(n), err == nil
}

func (d *Declared) read(s source) (valid bool) {
	switch s.name {
	case connectionsName:
		d.ConnectionsField = s.field()
		return d.readConnections(s.value)
	case featuresName:
		d.Features, d.FeaturesField = splitList(s.value), s.field()
		if slices.ContainsFunc(d.Features, func(feature string) bool { return !slices.Contains(sessionFeatures, feature) }) {
			d.Features = nil
			return false
		}
	case longestJobName:
		seconds, valid := parseWhole(s.value)
		if d.LongestJob = nil; !valid {
			return false
		}
		d.LongestJob = &LongestJob{seconds, s.field()}
	case BreakGlassName:
		stamp, reason, _ := strings.Cut(s.value, ",")
		until, err := time.Parse(time.RFC3339, strings.TrimSpace(stamp))
		if d.BreakGlass = nil; err != nil || strings.TrimSpace(reason) == "" {
			return false
		}
		d.BreakGlass = &BreakGlass{until.UTC(), strings.TrimSpace(reason)}
	case FilledName:
		d.Filled = map[string]string{}
		for _, entry := range splitList(s.value) {
			if name, value, found := strings.Cut(entry, "="); found {
				d.Filled[name] = value
			}
		}
	}
	return true
}

func splitList(text string) (entries []string) {
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
