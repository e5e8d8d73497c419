package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"headroom/internal/api"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// This file is for the kinds that no rule judges, and for those that only seem so.

// How the API group of each such kind ends.
var deployerGroups = map[string]string{
	"Application": "argoproj.io", "ApplicationSet": "argoproj.io",
	"HelmRelease": ".fluxcd.io", "Kustomization": ".fluxcd.io", "GitRepository": ".fluxcd.io", "HelmChart": ".fluxcd.io",
	"ArtifactGenerator": ".fluxcd.io",
}

// IsDeployer reports a kind of Argo CD or Flux that deploys other objects, or that says from where.
func IsDeployer(apiVersion, kind string) bool {
	group, known := deployerGroups[kind]
	return known && strings.HasSuffix(object.GroupOf(apiVersion), group)
}

// plainKind returns the kind of a document that states it beyond doubt, and nothing for any other layout.
func plainKind(text []byte) (apiVersion, kind string) {
	kinds := 0
	for line := range bytes.Lines(text) {
		if line[0] == ' ' {
			continue
		} else if value, found := bytes.CutPrefix(line, []byte("apiVersion: ")); found {
			apiVersion = string(bytes.TrimSpace(value))
		} else if value, found := bytes.CutPrefix(line, []byte("kind: ")); found {
			kind, kinds = string(bytes.TrimSpace(value)), kinds+1
		} else if strings.IndexByte(`"'<?{.-`, line[0]) >= 0 && !bytes.HasPrefix(line, []byte("- ")) {
			return "", ""
		}
	}
	if kinds != 1 || apiVersion == "" {
		return "", ""
	}
	return apiVersion, kind
}

// onlyCounted reports a document that need not be parsed, as most of a repository (CRDs, RBAC) need not: one object of
// a kind that is not read, with nothing in it to tell of.
func (o *Options) onlyCounted(text []byte) bool {
	const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./-"
	apiVersion, kind := plainKind(text)
	if kind == "" || o.Reads(apiVersion, kind) || strings.Trim(apiVersion+kind, wordCharacters) != "" {
		return false
	}
	holdsOthers := strings.HasSuffix(kind, "List") || kind == "Template" || strings.HasPrefix(apiVersion, kustomizeGroup) || IsDeployer(apiVersion, kind)
	return !holdsOthers && unknownKind(apiVersion, kind) == "" && !bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte(object.Prefix))
}

// unknownKind returns why a kind cannot be in its API version, or "". It would otherwise pass as a kind that no
// rule judges.
func unknownKind(apiVersion, kind string) string {
	if object.KindNamed(kind) != nil || strings.HasSuffix(kind, "List") {
		return ""
	}
	var names []string
	for _, known := range object.Kinds {
		if known.APIVersion == apiVersion {
			names = append(names, known.Name)
		}
	}
	for name := range deployerGroups {
		if IsDeployer(apiVersion, name) && kind != name && strings.EqualFold(kind, name) {
			names = append(names, name)
		}
	}
	// headroom reads every kind of these that people write.
	complete := slices.Contains([]string{"apps/v1", "batch/v1", "autoscaling/v2", api.APIVersion}, apiVersion) && kind != "ControllerRevision"
	if complete || slices.ContainsFunc(names, func(name string) bool { return spelling.Slip(kind, name) }) {
		return fmt.Sprintf("%s has no kind %.60q%s", apiVersion, kind, spelling.Hint(kind, names))
	}
	return ""
}

// secondKind returns the line at which a document states its kind again, or 0.
func secondKind(root *yaml.Node) (line int) {
	seen := false
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if key := root.Content[i]; key.Value == "kind" {
			if seen {
				return key.Line
			}
			seen = true
		}
	}
	return 0
}

// notJudged keeps a deployer, and tells of a declaration that would otherwise pass in silence.
func (r *reading) notJudged(d *Document, top outline) {
	if IsDeployer(top.apiVersion, top.kind) {
		if !r.file.patch {
			r.deployers = append(r.deployers, d.Value())
		}
		return
	}
	if !bytes.Contains(d.json(), []byte(`"`+object.Prefix)) {
		return
	}
	if value := d.Value(); top.kind != object.KindNamespace && top.kind != object.KindRevision {
		if path := declaration(value.Result, false); path != nil {
			r.skipped = append(r.skipped, d.placeOf(path).NotJudged(fmt.Sprintf(
				"%s %s has %s: %.80s, which is not counted, since headroom reads no pods in this kind of %s; annotate a workload, or add what it opens to the budget's reserved",
				top.kind, value.At("metadata", "name").Str, path[len(path)-1], value.At(path...).String(), top.apiVersion)))
		}
	}
}

// declaration returns the path of a headroom annotation anywhere in a value, or nil.
func declaration(value gjson.Result, annotations bool) (path object.Path) {
	value.ForEach(func(key, member gjson.Result) bool {
		if name, ours := strings.CutPrefix(key.Str, object.Prefix); annotations && ours && name != "filled" && name != "break-glass" {
			path = object.Path{key.Str}
		} else if member.Type == gjson.JSON {
			if below := declaration(member, strings.HasSuffix(strings.ToLower(key.Str), "annotations")); below != nil {
				path = append(object.Path{key.String()}, below...)
			}
		}
		return path == nil
	})
	return path
}
