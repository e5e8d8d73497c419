package repository

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/parallel"
	"headroom/internal/render"
)

// A chart that deploys itself under ever new names ends at these.
const (
	mostLevels  = 12
	mostSources = 20000
)

// tree is something that was found, and all that it deploys through Argo CD and Flux.
type tree struct {
	*reader
	sources []*source // the first is the root
	held    store
}

// deployer is an object of Argo CD or Flux, in the source that holds it.
type deployer struct {
	manifest.Value
	holder *source
}

func (d deployer) name() string { return d.At("metadata", "name").String() }

func (d deployer) namespace() string {
	return cmp.Or(d.At("metadata", "namespace").String(), d.holder.namespace)
}

func (d deployer) String() string { return d.Key().String() }

// adopt makes a source one that the deployer deploys: to a cluster that it names, or to the one that it runs in.
func (d deployer) adopt(s *source, cluster string) *source {
	s.parent, s.at, s.Name = d.holder, d.Place(object.Path{"kind"}), d.String()
	s.Root, s.Cluster, s.Managed, s.DefaultRelease = d.holder.Root, cmp.Or(cluster, d.holder.Cluster), cluster != "" || d.holder.Managed || d.holder.Cluster == "", ""
	if d.holder.plain != nil && d.holder.parent == nil {
		s.Root = d.holder.plain[0].Path
	}
	return s
}

// skipped returns a source that tells why a deployer's own is not judged.
func (d deployer) skipped(format string, args ...any) *source {
	s := d.adopt(&source{}, "")
	s.skip(s.at, s.Name+" is not judged: "+render.WithoutLogin(fmt.Sprintf(format, args...)))
	return s
}

// grow follows the deployers of a source, level by level. It renders only what may deploy more.
func (r *reader) grow(root *source) *tree {
	t, seen := &tree{reader: r, sources: []*source{root}}, map[string]bool{}
	for level, from := 0, 0; from < len(t.sources); level++ {
		holders := t.sources[from:]
		from = len(t.sources)
		for _, d := range deployersOf(holders) {
			// A root that keeps itself in sync comes round again.
			if key := d.holder.Cluster + " " + d.String() + d.At("spec").Raw; !seen[key] && level < mostLevels && len(t.sources) < mostSources {
				if seen[key] = true; level == 0 && t.held == nil {
					t.held.add(root)
				}
				t.sources = append(t.sources, t.deployedBy(d)...)
			} else if !seen[key] {
				t.sources = append(t.sources, d.skipped("it lies past the limit of %d levels or %d sources of Applications and Kustomizations", mostLevels, mostSources))
			}
		}
		t.produceLevel(slices.DeleteFunc(slices.Clone(t.sources[from:]), r.isLeaf))
	}
	return t
}

// produceLevel reads those with variables last, since a sibling may hold the ConfigMap that sets them.
func (t *tree) produceLevel(sources []*source) {
	parallel.Each(sources, t.produce)
	for _, s := range sources {
		t.held.add(s)
	}
	withVariables := slices.DeleteFunc(sources, func(s *source) bool { return !s.variables.Exists() || s.pieces == nil })
	variables := parallel.Map(withVariables, t.variablesOf)
	for i, s := range withVariables {
		s.files = s.files[:len(s.files)-len(s.pieces)]
		t.parse(s, variables[i])
		t.held.add(s)
	}
}

func deployersOf(sources []*source) (all []deployer) {
	for _, s := range sources {
		for _, f := range s.files {
			for _, value := range f.Deployers {
				all = append(all, deployer{value, s})
			}
		}
	}
	return all
}

func (t *tree) deployedBy(d deployer) []*source {
	switch d.At("kind").Str {
	case "Application":
		return t.application(d)
	case "ApplicationSet":
		return t.applicationSet(d)
	case "HelmRelease":
		return t.helmRelease(d)
	case "Kustomization":
		return t.fluxKustomization(d)
	}
	return nil
}

// outermost returns the sources of the trees whose roots no other deploys.
func (r *reader) outermost(trees []*tree) (sources []*source) {
	users := map[string][]*tree{}
	for _, t := range trees {
		for i, s := range t.sources {
			for _, path := range s.uses {
				if known := users[path]; (i > 0 || path != s.path) && (len(known) == 0 || known[len(known)-1] != t) {
					users[path] = append(known, t)
				}
			}
		}
	}
	// The trees of one root, one for each environment, do not deploy each other.
	others := func(t *tree) []*tree {
		return slices.DeleteFunc(slices.Clone(users[t.sources[0].path]), func(u *tree) bool { return u.sources[0].path == t.sources[0].path })
	}
	order, kept := slices.Clone(trees), map[*tree]bool{}
	if len(users) > 0 {
		// Where two deploy each other, the larger stays.
		slices.SortStableFunc(order, func(a, b *tree) int {
			return cmp.Or(min(1, len(others(a)))-min(1, len(others(b))), len(b.sources)-len(a.sources))
		})
	}
	for _, t := range order {
		kept[t] = t.sources[0].stays() || !slices.ContainsFunc(others(t), func(user *tree) bool { return kept[user] })
	}
	for _, t := range trees {
		if root := t.sources[0]; kept[t] && !root.stays() && slices.Contains(users[root.path], t) {
			sources = append(sources, t.sources[1:]...)
		} else if kept[t] {
			sources = append(sources, t.sources...)
		}
	}
	return sources
}

// store holds what deployers refer to, by kind and name.
type store map[[2]string][]deployer

func (held *store) add(s *source) {
	add := func(v manifest.Value) {
		if *held == nil {
			*held = store{}
		}
		key := [2]string{v.At("kind").Str, v.At("metadata", "name").String()}
		(*held)[key] = append((*held)[key], deployer{v, s})
		if key[0] == "ArtifactGenerator" {
			for _, artifact := range v.At("spec", "artifacts").Items() {
				key = [2]string{kindArtifact, artifact.At("name").Str}
				(*held)[key] = append((*held)[key], deployer{v, s})
			}
		}
	}
	for _, f := range s.files {
		for _, v := range f.Deployers {
			add(v)
		}
		for _, d := range f.Documents {
			if d.Object.Data != nil {
				add(d.Value())
			}
		}
	}
}

// lookUp finds an object that a source refers to: in its own tree, or else the nearest in the repository.
func (t *tree) lookUp(from *source, kind, namespace, name string) (best manifest.Value, found bool) {
	for _, held := range []store{t.held, t.everywhere} {
		most := -1
		for _, candidate := range held[[2]string{kind, name}] {
			if own := candidate.At("metadata", "namespace").String(); own != "" && namespace != "" && own != namespace {
				continue
			}
			points := sharedSteps(candidate.Place(nil).File, from.Root)
			if candidate.holder == from {
				points = mostSources
			}
			// Of equals the later is the one with its variables replaced.
			if points >= most {
				best, most, found = candidate.Value, points, true
			}
		}
		if found {
			break
		}
	}
	return best, found
}

// sharedSteps counts the names that two paths share, such as that of their environment.
func sharedSteps(a, b string) int {
	steps := strings.Split(filepath.ToSlash(b), "/")
	return len(slices.DeleteFunc(strings.Split(filepath.ToSlash(a), "/"), func(step string) bool { return !slices.Contains(steps, step) }))
}
