package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"headroom/internal/manifest"
)

const (
	helmTimeout = time.Minute
	// helm would fetch what a schema refers to.
	skipSchema = "--skip-schema-validation"
	// Charts leave these out unless the cluster has them, and helm by itself knows no CRD and no kind.
	capabilities = "--api-versions=keda.sh/v1alpha1,keda.sh/v1alpha1/ScaledObject,keda.sh/v1alpha1/ScaledJob," +
		"headroom.dev/v1alpha1,headroom.dev/v1alpha1/ConnectionBudget,autoscaling/v2/HorizontalPodAutoscaler,policy/v1/PodDisruptionBudget,batch/v1/CronJob"
)

// Renders nest, so this bounds the processes.
var helmSlots = make(chan struct{}, runtime.GOMAXPROCS(0))

// ErrNoHelm says that the user's helm is missing.
var ErrNoHelm = errors.New("rendering it needs helm, which is not on PATH; install it, or pipe rendered manifests to -")

// Release is a chart with its values.
type Release struct {
	Chart           *Chart
	Name, Namespace string
	Values          []Values // the last wins
	Set             []Setting
	// The user named the chart, so its schema is checked, which may fetch what that refers to.
	Named bool
	// The chart's own values.yaml is left out, as Flux leaves it where it is given files.
	NoDefaults bool
}

// Values are a file, or else a part of a manifest.
type Values struct {
	Path   string
	Inline manifest.Value
}

// Setting is the argument of helm's --set, or of --set-string.
type Setting struct {
	Text   string
	String bool
	At     manifest.Place // empty for a flag
}

// Set returns the setting of one key. A comma in the value is part of it, except in a list such as {a,b}.
func Set(key, value string, at manifest.Place) Setting {
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
	}
	return Setting{Text: key + "=" + value, At: at}
}

// Helm renders a release with the user's helm.
func (r *Renderer) Helm(release *Release) (*Output, error) {
	text, err := r.releases.Of(release.key(), func() ([]byte, error) { return r.runHelm(release) })
	if err != nil {
		return nil, err
	}
	return r.byTemplate(release, text), nil
}

// key is the same for releases that render alike, as those of several clusters often do.
func (release *Release) key() string {
	parts := []string{release.Chart.Folder, release.Name, release.Namespace, strconv.FormatBool(release.Named), strconv.FormatBool(release.NoDefaults)}
	for _, values := range release.Values {
		parts = append(parts, values.Path, values.Inline.Raw)
	}
	for _, setting := range release.Set {
		parts = append(parts, strconv.FormatBool(setting.String), setting.Text)
	}
	return fmt.Sprintf("%q", parts)
}

func (r *Renderer) runHelm(release *Release) ([]byte, error) {
	helmSlots <- struct{}{}
	defer func() { <-helmSlots }()
	scratch, err := os.MkdirTemp("", "headroom-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	args, err := r.arguments(release, scratch)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), helmTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "helm", args...)
	// One process for each CPU runs already, and none lives long enough to need a collector.
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=400")
	if !release.Named {
		cmd.Env = append(cmd.Env, "HELM_NO_PLUGINS=1", "HELM_PLUGINS="+filepath.Join(scratch, "none"), "KUBECONFIG="+filepath.Join(scratch, "none"))
	}
	text, err := cmd.Output()
	failed, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoHelm
	case ctx.Err() != nil:
		return nil, fmt.Errorf("helm template took longer than the limit of %v", helmTimeout)
	case exited && bytes.Contains(failed.Stderr, []byte("unknown flag: "+skipSchema)):
		return nil, errors.New("rendering it without a network needs helm 3.16 or later; upgrade helm, or name the chart's folder as a PATH")
	case exited:
		complaint := string(failed.Stderr)
		if _, after, found := strings.Cut(complaint, "Error: "); found {
			complaint, _, _ = strings.Cut(after, "Use --debug")
		}
		if strings.HasPrefix(complaint, "failed parsing --set") {
			// helm goes on to quote a part of the value.
			complaint = "a single value is not in the form that --set takes; look at its key, commas and braces"
		}
		return nil, &HelmError{r.brief(complaint)}
	}
	return text, err
}

// HelmError is helm's refusal of a chart with its values.
type HelmError struct{ complaint string }

func (e *HelmError) Error() string { return "helm template failed: " + e.complaint }

func (r *Renderer) arguments(release *Release, scratch string) ([]string, error) {
	folder, err := r.assemble(release.Chart, scratch, 0)
	if err == nil && release.NoDefaults {
		whole := folder
		folder = filepath.Join(scratch, "bare")
		err = cmp.Or(os.Mkdir(folder, 0o700), r.mirror(whole, folder), os.RemoveAll(filepath.Join(folder, "values.yaml")))
	}
	if err != nil {
		return nil, err
	}
	args := []string{"template", "--namespace=" + release.Namespace}
	if !release.Named {
		args = append(args, skipSchema, capabilities)
	}
	for i, values := range release.Values {
		if values.Path == "" {
			values.Path = filepath.Join(scratch, strconv.Itoa(i)+".json")
			if err := os.WriteFile(values.Path, []byte(values.Inline.Raw), 0o600); err != nil {
				return nil, err
			}
		}
		// The flag takes a list in CSV, and an address is never first in a quoted absolute path.
		args = append(args, `--values="`+strings.ReplaceAll(values.Path, `"`, `""`)+`"`)
	}
	for _, setting := range release.Set {
		flag := "--set="
		if setting.String {
			flag = "--set-string="
		}
		args = append(args, flag+setting.Text)
	}
	return append(args, "--", release.Name, folder), nil
}

// byTemplate cuts helm's output where it names a template.
func (r *Renderer) byTemplate(release *Release, text []byte) *Output {
	output := &Output{}
	for piece := range bytes.SplitSeq(append([]byte("\n"), text...), []byte("\n---\n# Source: ")) {
		if name, body, _ := bytes.Cut(piece, []byte("\n")); len(name) > 0 {
			t := r.template(release, strings.Split(strings.TrimSpace(string(name)), "/")[1:])
			output.Pieces = append(output.Pieces, Piece{Text: append(slices.Clip(body), '\n'), File: t.path, Origin: t.origin})
		}
	}
	return output
}

// template follows a name such as charts/db/templates/a.yaml to its file. For one in an archive, that is the Chart.yaml
// which depends on it.
func (r *Renderer) template(release *Release, steps []string) *template {
	t, chart := &template{Renderer: r, release: release, charts: []*Chart{release.Chart}}, release.Chart
	for ; len(steps) > 2 && steps[0] == "charts"; steps = steps[2:] {
		if t.prefix = append(t.prefix, steps[1]); t.archived != "" {
			continue
		}
		i := slices.IndexFunc(chart.dependencies, func(d dependency) bool { return cmp.Or(d.alias, d.name) == steps[1] })
		if i < 0 || chart.dependencies[i].folder == "" {
			t.path, t.archived = filepath.Join(chart.Folder, ChartFile), steps[1]
			continue
		}
		chart = r.Chart(chart.dependencies[i].folder)
		t.charts = append(t.charts, chart)
	}
	if t.archived == "" {
		t.path = filepath.Join(chart.Folder, filepath.Join(steps...))
	}
	return t
}
