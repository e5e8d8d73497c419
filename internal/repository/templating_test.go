package repository

import "testing"

func TestATemplateIsFilledUnlessItLoops(t *testing.T) {
	for text, want := range map[string]string{
		"{{ .env | upper }}":                              "EU",
		"an orange template {{ .env }}":                   "an orange template eu",
		"{{ range 2 }}a{{ end }}":                         "",
		"{{range(2)}}a{{end}}":                            "",
		"{{ if .env }}{{- range\n2 }}a{{ end }}{{ end }}": "",
		`{{ block "a" . }}a{{ end }}`:                     "",
		`{{define "a"}}a{{end}}{{template	"a"}}`:          "",
	} {
		if got, err := (templating{isGo: true}).fillText(text, parameters{"env": "eu"}); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
