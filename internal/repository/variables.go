package repository

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/render"
)

// variablesOf returns the variables of a Flux Kustomization's postBuild.
func (t *tree) variablesOf(s *source) map[string]string {
	d, variables := deployer{s.variables, s.parent}, map[string]string{}
	for _, ref := range d.At("spec", "postBuild", "substituteFrom").Items() {
		data, _ := t.dataOf(d, ref, s)
		for name, value := range data {
			variables[name] = strings.ReplaceAll(value.Str, "\n", "")
		}
	}
	d.At("spec", "postBuild", "substitute").ForEach(func(name, value gjson.Result) bool {
		variables[name.Str] = value.String()
		return true
	})
	return variables
}

// ${name}, with a default after :=, :-, = or -, or with a second $ that keeps it as text.
var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\$?)\$\{(\w+)(?:(:?[=-])((?:[^{}]|\{[^{}]*\})*))?\}`)
})

// substituted returns a piece with its variables replaced. If it has any, no file holds it as it is deployed.
func substituted(piece render.Piece, variables map[string]string) render.Piece {
	text := substitute(piece.Text, variables)
	if bytes.Equal(text, piece.Text) {
		return piece
	}
	return render.Piece{Text: text, File: piece.File, Origin: func(rendered gjson.Result, field object.Path) manifest.Place {
		at := piece.Origin(rendered, field)
		at.Verbatim = false
		return at
	}}
}

// substitute replaces variables in an object as Flux does: in its YAML, so that text can become a number. A variable
// that nothing here sets stays as it is, since the cluster may hold its value.
func substitute(document []byte, variables map[string]string) []byte {
	const switchKey = `kustomize\.toolkit\.fluxcd\.io/substitute`
	if variables == nil || !bytes.Contains(document, []byte("${")) ||
		gjson.GetBytes(document, "metadata.labels."+switchKey).Str == "disabled" || gjson.GetBytes(document, "metadata.annotations."+switchKey).Str == "disabled" {
		return document
	}
	text, err := yaml.JSONToYAML(document)
	if err != nil {
		return document
	}
	return []byte(expand(string(text), variables))
}

func expand(text string, variables map[string]string) string {
	return variable().ReplaceAllStringFunc(text, func(whole string) string {
		parts := variable().FindStringSubmatch(whole)
		switch value, set := variables[parts[2]]; {
		case parts[1] != "":
			return whole[1:]
		case parts[3] != "" && value == "":
			return expand(parts[4], variables)
		case set:
			return value
		}
		return whole
	})
}
