package report

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"headroom/test/sample"
)

func guarded(syntax Syntax, writes ...string) string {
	var out strings.Builder
	w := Guard(&out, syntax)
	for _, text := range writes {
		_, _ = io.WriteString(w, text) // a Builder does not fail
	}
	return out.String()
}

func TestOrdinaryTextPassesTheGuard(t *testing.T) {
	const text = "## Plan\n### Claims\n# a\n  ::1\tstd::vector █▒ naïve #12\n"
	if got := guarded(AsText, text); got != text {
		t.Errorf("got %q", got)
	}
	if got := guarded(Syntax{hidden: blank, mark: afterBlank, colours: true}, "\x1b[1m##[a]\x1b[0m"); got != "\x1b[1m# #[a]\x1b[0m" {
		t.Errorf("with colours, got %q", got)
	}
}

func TestTheGuardHoldsWhereverAWriteEnds(t *testing.T) {
	sample.Seed()
	steers := regexp.MustCompile(`##\w*\[|[^\P{Cc}\n]|\p{Cf}|(?m:^\s*::)|\x{fffd}`)
	piece := rapid.SampledFrom([]string{"#", "##", "[", "vso", ":", "::", "\n", "\r", " ", "\u200b", "\u009b", "\U000e0041", "é", `\`})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 40).Draw(t, "pieces"), "")
		cut := func(text string) []string {
			at := rapid.IntRange(0, len(text)).Draw(t, "cut")
			return []string{text[:at], text[at:]}
		}
		encoded, _ := json.Marshal(text)
		var decoded string
		asJSON := guarded(AsJSON, cut(string(encoded))...)
		if err := json.Unmarshal([]byte(asJSON), &decoded); err != nil || decoded != text {
			t.Fatalf("%q became %s", text, asJSON)
		}
		for _, got := range []string{asJSON, guarded(AsText, cut(text)...), guarded(AsMarkup, cut(text)...)} {
			if steers.MatchString(got) {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}
