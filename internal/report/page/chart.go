package page

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// layout says what a chart shows. Its series are painted in order.
type layout struct {
	title  string
	unit   unit
	series []series
}

// series is a track with its name and its class in the style sheet. An area is filled down to zero.
type series struct {
	quantity     quantity
	label, class string
	area         bool
}

type unit int

const (
	count unit = iota
	millicores
	mebibyteUnit
)

// scale returns the name under which values up to top are shown, and how many of the track's units make one.
func (u unit) scale(top float64) (name string, per float64) {
	switch {
	case u == millicores:
		return "cores", 1000
	case u == mebibyteUnit && top >= 2048:
		return "GiB", 1024
	case u == mebibyteUnit:
		return "MiB", 1
	}
	return "", 1
}

func workloadLayouts() []layout {
	return []layout{
		{"CPU", millicores, []series{{cpuRequested, "requested", "requested", true}, {cpuDemand, "demand", "used", true}, {cpuOverRequest, "over request", "harm", true}}},
		{"Replicas", count, []series{{ready, "ready", "supply", true}, {pending, "pending", "harm", true}, {minReplicas, "minimum", "bound", false},
			{maxReplicas, "maximum", "limit", false}, {floor, "scheduled floor", "target", false}, {replicas, "replicas", "count", false}}},
		{"Memory of the fullest pod", mebibyteUnit, []series{{memoryRequested, "request", "requested", true}, {memoryUsed, "used", "used", true},
			{memoryLimit, "limit", "limit", false}, {memoryTarget, "VPA target", "target", false}}},
		{"Queue", count, []series{{backlog, "backlog", "used", true}}},
	}
}

func poolLayouts() []layout {
	return []layout{
		{"Nodes", count, []series{{nodes, "nodes", "supply", true}}},
		{"CPU", millicores, []series{{cpuAllocatable, "allocatable", "free", true}, {cpuRequested, "requested", "requested", true}, {cpuUsed, "used", "used", true}}},
		{"Memory", mebibyteUnit, []series{{memoryAllocatable, "allocatable", "free", true}, {memoryRequested, "requested", "requested", true}, {memoryUsed, "used", "used", true}}},
	}
}

// chart is a drawn layout. One unit across is a bucket and one unit up is the
// track's own, so the page's script reads the values back from the paths.
type chart struct {
	Title, Unit        string
	Per, Width, Height float64
	Ticks              []tick
	Layers             []layer
}

// tick is a label on the value axis, at a percentage of the height.
type tick struct {
	Label, At string
}

// layer holds the path of a series' greatest values, and of its least where those differ.
type layer struct {
	Label, Class string
	Area         bool
	High, Low    string
}

// peak returns the greatest value that the layout shows of any history.
func (l layout) peak(histories []*history) (peak float64) {
	for _, s := range l.series {
		peak = max(peak, s.peak(histories))
	}
	return peak
}

func (s series) peak(histories []*history) (peak float64) {
	for _, h := range histories {
		if h != nil {
			peak = max(peak, h.tracks[s.quantity].peak())
		}
	}
	return peak
}

// draw plots h over so many buckets, on a scale and with a legend that suit all of beside.
func (l layout) draw(h *history, beside []*history, buckets float64) (chart, error) {
	const headroom = 1.125
	top := l.peak(beside)
	c := chart{Title: l.title, Width: buckets, Height: top * headroom}
	c.Unit, c.Per = l.unit.scale(top)
	for _, t := range (plot.DefaultTicks{}).Ticks(0, c.Height/c.Per) {
		at := 100 * t.Value * c.Per / c.Height
		if !t.IsMinor() && at <= 100 && (l.unit != count || t.Value == float64(int64(t.Value))) {
			c.Ticks = append(c.Ticks, tick{strconv.FormatFloat(t.Value, 'f', -1, 32), strconv.FormatFloat(at, 'f', 1, 64)})
		}
	}
	for _, s := range l.series {
		if s.peak(beside) == 0 {
			continue
		}
		runs := h.tracks[s.quantity].runs
		high := steps(runs, buckets, s.area, func(r run) float32 { return r.high })
		low := steps(runs, buckets, s.area, func(r run) float32 { return r.low })
		drawn := layer{Label: s.label, Class: s.class, Area: s.area}
		var err error
		if drawn.High, err = c.path(high); err == nil && !slices.Equal(high, low) {
			drawn.Low, err = c.path(low)
		}
		if err != nil {
			return c, err
		}
		c.Layers = append(c.Layers, drawn)
	}
	return c, nil
}

// steps returns the points at which a value changes. An area starts and ends on the axis.
func steps(runs []run, end float64, area bool, value func(run) float32) (points plotter.XYs) {
	if area {
		points = append(points, plotter.XY{})
	}
	for _, r := range runs {
		if y := float64(value(r)); len(points) == 0 || points[len(points)-1].Y != y {
			points = append(points, plotter.XY{X: float64(r.bucket), Y: y})
		}
	}
	last := plotter.XY{X: end}
	if !area {
		last.Y = points[len(points)-1].Y
	}
	return append(points, last)
}

// path has gonum/plot draw a step line, and keeps its outline; the style sheet colours it, for either theme.
func (c chart) path(points plotter.XYs) (string, error) {
	// The margin keeps a line on the edge from being clipped in two.
	area := vg.Rectangle{Min: vg.Point{X: -1, Y: -1}, Max: vg.Point{X: vg.Length(c.Width + 1), Y: vg.Length(c.Height + 1)}}
	p := plot.New()
	p.X.Min, p.Y.Min, p.X.Max, p.Y.Max = -1, -1, c.Width+1, c.Height+1
	canvas := vgsvg.New(area.Max.X, area.Max.Y)
	line := plotter.Line{XYs: points, StepStyle: plotter.PostStep, LineStyle: plotter.DefaultLineStyle}
	line.Plot(draw.Canvas{Canvas: canvas, Rectangle: area}, p)
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return "", err
	}
	var drawing struct {
		Path struct {
			Outline string `xml:"d,attr"`
		} `xml:"g>path"`
	}
	err := xml.Unmarshal(svg.Bytes(), &drawing)
	return drawing.Path.Outline, err
}
