package repository

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/render"
)

// source is one thing to read or render. With none of plain, release and build, it only tells of a problem.
type source struct {
	manifest.Source
	plain   []manifest.Found
	release *render.Release
	// With a release, these are the steps after helm.
	builds []*render.Build
	// Flux's postBuild, or nothing.
	variables manifest.Value
	// The values of Secrets that go into it.
	secrets []string

	// Its own file or folder, as a real path, if it was found and not deployed by another.
	path string
	// The real paths of the files and folders that it is made from.
	uses      []string
	namespace string         // of objects that state none
	at        manifest.Place // where it is declared
	parent    *source
	// The user named it, so a failure is an error, and it is judged whatever else includes it.
	named bool
	// Nothing says which values the chart is deployed with.
	guessed bool
	// It lies in a chart or in a named overlay, which do not deploy it.
	stray bool

	pieces []render.Piece
	files  []*manifest.File
	done   bool
}

func (s *source) skip(at manifest.Place, message string) {
	s.files = append(s.files, &manifest.File{Name: at.File, Source: &s.Source, Skipped: []manifest.Problem{at.NotJudged(message)}})
}

// hide takes the values of Secrets out of problems, which may quote what was rendered from them.
func (s *source) hide(problems []manifest.Problem) {
	const shortest = 4 // a shorter one is a part of too many words
	for ; s != nil && len(problems) > 0; s = s.parent {
		for _, secret := range s.secrets {
			for i := 0; i < len(problems) && len(secret) >= shortest; i++ {
				problems[i].Message = strings.ReplaceAll(problems[i].Message, secret, "...")
			}
		}
	}
}

func (s *source) fail(err error) {
	_, refused := errors.AsType[*render.HelmError](err)
	message := err.Error()
	if refused && s.guessed && !s.named {
		message += "; give it the values that it is deployed with, in a target of headroom.yaml"
	}
	if s.named {
		s.files = append(s.files, &manifest.File{Name: s.at.File, Source: &s.Source, Errors: []manifest.Problem{s.at.Problem(message)}})
	} else {
		s.skip(s.at, s.Name+" is not judged: "+message)
	}
	s.files[len(s.files)-1].From = s.uses
}

// isLeaf reports a release that deploys nothing further.
func (r *reader) isLeaf(s *source) bool {
	if s.release == nil {
		return false
	}
	deploys, known := r.deploying.Load(s.release.Chart.Folder)
	if !known {
		deploys = r.Deploys(s.release.Chart)
		r.deploying.Store(s.release.Chart.Folder, deploys)
	}
	return !deploys
}

// produce makes a source's files.
func (r *reader) produce(s *source) {
	r.render(s)
	r.parse(s, nil)
}

func (r *reader) render(s *source) {
	var output *render.Output
	var err error
	if s.release != nil {
		output, err = r.Helm(s.release)
	}
	for _, b := range s.builds {
		if err == nil && (output == nil || len(output.Pieces) > 0) {
			output, err = r.build(b, output)
		}
	}
	if err != nil {
		s.fail(err)
		r.findFaults(s)
	} else if output != nil {
		s.pieces = output.Pieces
		for _, p := range output.Skipped {
			s.skip(manifest.Place{File: cmp.Or(p.File, s.at.File), Line: p.Line}, p.Message)
		}
	}
}

func (r *reader) build(b *render.Build, input *render.Output) (*render.Output, error) {
	if input != nil {
		b.Input = input.Pieces
	}
	if b.Changes.Exists() || b.Namespace != "" || b.Named || b.Resources != nil || b.Input != nil {
		return r.Kustomize(b)
	}
	return r.builds.Of(b.Folder, func() (*render.Output, error) { return r.Kustomize(b) })
}

// findFaults reads the files of a build that failed, so that a broken manifest is an error at its line, as it is elsewhere.
func (r *reader) findFaults(s *source) {
	if s.release != nil {
		return
	}
	var paths []string
	for _, path := range s.uses {
		if manifest.FirstPresent(path, "") != "" {
			paths = append(paths, r.Show(path))
		}
	}
	options := r.optionsFor(s)
	found := options.Find(paths)
	for i := range found {
		found[i].Walked = true
	}
	for _, f := range options.ReadFound(found) {
		if len(f.Errors) > 0 && len(f.Documents) == 0 {
			s.files = append(s.files, &manifest.File{Name: f.Name, Source: &s.Source, Errors: f.Errors})
		}
	}
}

func (r *reader) optionsFor(s *source) *manifest.Options {
	options := r.Options.Options
	options.Namespace, options.Progress = cmp.Or(s.namespace, options.Namespace), nil
	return &options
}

// parse reads a source's plain files, and what was rendered, with any variables replaced.
func (r *reader) parse(s *source, variables map[string]string) {
	options := r.optionsFor(s)
	files := r.readPlain(s, options)
	for _, piece := range s.pieces {
		if name := r.Show(piece.File); s.release == nil || !options.Excludes(r.Show(s.release.Chart.Folder), name) {
			piece = substituted(piece, variables)
			f := options.ReadRendered(name, piece.Text, piece.Origin)
			f.From, files = []string{piece.File}, append(files, f)
		}
	}
	for _, f := range files {
		if f.Source = &s.Source; s.guessed && !s.named {
			excuseDefaults(f)
		}
	}
	if s.stray {
		files = slices.DeleteFunc(files, emptyStray)
	}
	s.files, s.done = append(s.files, files...), true
}

func (r *reader) readPlain(s *source, options *manifest.Options) []*manifest.File {
	for i := 0; i < len(s.plain) && len(r.Options.Edited) > 0; i++ {
		if content, edited := r.Options.Edited[render.Real(s.plain[i].Path)]; edited {
			s.plain[i] = s.plain[i].Holding(content)
		}
	}
	if s.named && len(s.plain) == 1 {
		// A pipe gives its text only once.
		return r.named.Value(s.plain[0].Path, func() []*manifest.File { return options.ReadFound(s.plain) })
	}
	return options.ReadFound(s.plain)
}

// excuseDefaults only skips what is wrong in a file, since a chart's defaults need not make valid objects.
func excuseDefaults(f *manifest.File) {
	for _, p := range f.Errors {
		p.Message, p.Source = "with the chart's default values, "+p.Message+"; give it its values in a target of headroom.yaml", true
		f.Skipped = append(f.Skipped, p)
	}
	f.Errors = nil
}

// emptyStray leaves in a file only its deployers, and a note if it holds a workload. It reports that nothing is left.
func emptyStray(f *manifest.File) bool {
	left := manifest.File{Name: f.Name, Source: f.Source, Deployers: f.Deployers}
	if i := slices.IndexFunc(f.Documents, func(d *manifest.Document) bool { return d.Object.Is(object.RunsPods) }); i >= 0 {
		left.Skipped = []manifest.Problem{f.Documents[i].Place("kind").Problem(f.Documents[i].Object.String() +
			" is not judged, since it lies in a chart or an overlay that does not list it; if it is deployed, name the file as a PATH")}
	}
	*f = left
	return len(f.Deployers)+len(f.Skipped) == 0
}
