package plan

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"
	"sync"
)

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("plan").Funcs(template.FuncMap{"gauge": gaugeOf, "chart": chartOf, "orDash": orDash}).Parse(pageSource))
})

// gauge is a budget's bar, in percent of its width.
type gauge struct {
	Segments []segment
	Capacity float64
	Now      float64
}

type segment struct {
	Claim
	Start, Width float64
	Colour       int
}

const colours = 6

func gaugeOf(b Budget) gauge {
	percent := func(n int64) float64 { return float64(n*10000/max(b.Capacity, b.Peak, 1)) / 100 }
	g, before := gauge{Capacity: percent(b.Capacity), Now: percent(b.Now)}, int64(0)
	for i, c := range b.Claims {
		g.Segments = append(g.Segments, segment{c, percent(before), percent(c.Peak), min(i, colours-1)})
		before += c.Peak
	}
	return g
}

// The plot's area within the chart's view box.
const plotLeft, plotRight, plotTop, plotBottom = 44, 470, 14, 130

// chart is an autoscaler's climb, in the coordinates of the view box.
type chart struct {
	Line, Area string
	End        string // the label of the time axis
	LimitY     int64  // where the budget runs out; 0 if it does not
}

func chartOf(a Autoscaler) chart {
	last := int64(60)
	if len(a.Climb) > 0 {
		last = max(last, a.Climb[len(a.Climb)-1].Seconds)
	}
	// The line starts a little before the first sync, and runs on a little after the last.
	const margin = 24
	x := func(seconds int64) int64 { return plotLeft + margin + seconds*(plotRight-plotLeft-2*margin)/last }
	y := func(pods int64) int64 { return plotBottom - pods*(plotBottom-plotTop)/max(a.Max, 1) }
	var line strings.Builder
	fmt.Fprintf(&line, "M%d %d", plotLeft, y(a.Min))
	for _, step := range a.Climb {
		fmt.Fprintf(&line, "H%dV%d", x(step.Seconds), y(step.Pods))
	}
	fmt.Fprintf(&line, "H%d", plotRight)
	c := chart{Line: line.String(), Area: fmt.Sprintf("%sV%dH%dZ", line.String(), plotBottom, plotLeft), End: duration(last)}
	if a.Exhausts != nil {
		c.LimitY = y(a.Exhausts.Pods)
	}
	return c
}
