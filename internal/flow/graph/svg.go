package graph

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"strings"
)

// Every rule is scoped, so that the picture can be put inside a page.
const style = `.flow-graph{font-family:system-ui,"Segoe UI","PingFang SC","Noto Sans CJK SC","Microsoft YaHei",sans-serif;font-size:11px}
.flow-graph .paper{fill:#fff}
.flow-graph text{fill:#465061;text-anchor:middle}
.flow-graph .title{fill:#141a24;font-size:13px;font-weight:600}
.flow-graph .legend text{text-anchor:start}
.flow-graph .shape{fill-opacity:.13;stroke-width:1.4}
.flow-graph .line{fill:none;stroke-width:1.5}
.flow-graph .unreachable{opacity:.6}
.flow-graph .unreachable .shape{stroke-dasharray:4 3;fill-opacity:0}
@media (prefers-color-scheme:dark){
.flow-graph .paper{fill:#12161d}
.flow-graph text{fill:#b9c2d0}
.flow-graph .title{fill:#f1f4f8}
.flow-graph .shape{fill-opacity:.22}
}`

const (
	narrowest = 360.0
	headSize  = 7.0
	turn      = 12.0 // how far from a box an arrow turns round
)

type canvas struct{ bytes.Buffer }

func (c *canvas) put(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder never fails
	return out.String()
}

// SVG lays the picture out. A node's group has its key in data-node, and an arrow's has data-from and data-to.
func (p *Picture) SVG() []byte {
	l := layOut(p)
	width := math.Ceil(max(l.width, narrowest))
	var legend, c canvas
	height := math.Ceil(legend.legend(p, l.height, width))
	c.put(`<svg xmlns="http://www.w3.org/2000/svg" class="flow-graph" role="img" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f">`+"\n", width, height)
	c.put("<title>%s</title>\n<style>%s</style>\n", escaped(p.title), style)
	c.put(`<rect class="paper" width="100%%" height="100%%"/><g transform="translate(%.0f)">`+"\n", (width-l.width)/2)
	for _, r := range l.routes {
		c.route(l, r)
	}
	for _, r := range l.routes {
		c.label(l, r)
	}
	for _, b := range l.boxes {
		c.box(b, l.vertices[b], l.top(l.vertices[b]))
	}
	c.put("</g>\n%s</svg>\n", legend.Bytes())
	return c.Bytes()
}

func (l *layout) top(v *vertex) float64 {
	if r := l.rows[v.row]; v.goesBack {
		return r.top + min(lowLevel/2, r.bottom-r.top) + float64(v.level)*lowLevel - v.height/2
	}
	return (l.rows[v.row].top + l.rows[v.row].bottom - v.height) / 2
}

func (c *canvas) box(b *box, v *vertex, top float64) {
	class, left := "note", v.x-v.width/2
	if b.node != nil {
		class = "node"
	}
	if b.unreachable {
		class += " unreachable"
	}
	if b.node == nil {
		c.put(`<g class="%s">`, class)
	} else {
		about := strings.TrimSpace(b.node.Key + " (" + b.node.Type + ")\n" + b.node.Label + "\n" + b.node.Description)
		c.put(`<g class="%s" data-node="%s"><title>%s</title>`, class, escaped(b.node.Key), escaped(about))
	}
	paint := fmt.Sprintf(`class="shape" fill="%s" stroke="%[1]s"`, cmp.Or(b.category.colour, nextKind.colour))
	baseline, radius := top+20, 6.0
	if b.shape == noteShape {
		baseline, radius = top+17.5, v.height/2
	}
	if b.shape == choiceShape {
		const point = padding - 2
		c.put(`<path %s d="M%.1f %.1fl%.1f %.1fh%.1fl%.1f %.1fl%.1f %.1fh%.1fz"/>`, paint, left, top+v.height/2,
			point, -v.height/2, v.width-2*point, point, v.height/2, -point, v.height/2, 2*point-v.width)
	} else {
		c.put(`<rect %s x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.0f"/>`, paint, left, top, v.width, v.height, radius)
	}
	c.put(`<text class="title" x="%.1f" y="%.1f">%s</text>`, v.x, baseline, escaped(b.title))
	for i, line := range b.details {
		c.put(`<text x="%.1f" y="%.1f">%s</text>`, v.x, baseline+float64(i+1)*lineHeight, escaped(line))
	}
	c.put("</g>\n")
}

// port is where an arrow meets a box: toward the side that it comes from or goes to.
func port(b, other *vertex) float64 {
	room := b.width/2 - padding - 4
	return b.x + room*math.Tanh((other.x-b.x)/(4*room))
}

// A pen draws a path, and leaves out the points along a straight line.
type pen struct {
	*canvas
	x, y, drawnY float64
}

func (p *pen) flush() {
	if p.drawnY != p.y {
		p.put("V%.1f", p.y)
	}
}

func (p *pen) curveTo(x, y float64) {
	if math.Abs(x-p.x) > 0.05 {
		p.flush()
		p.put("C%.1f %.1f %.1f %.1[2]f %.1[3]f %.1f", p.x, (p.y+y)/2, x, y)
		p.drawnY = y
	}
	p.x, p.y = x, y
}

// turnTo goes round to x, by way of a level that lies depth further down.
func (p *pen) turnTo(x, depth float64) {
	p.flush()
	bend := math.Copysign(min(math.Abs(x-p.x)/2, turn), x-p.x)
	p.put("q0 %.1f %.1f %.1[1]fH%.1[3]fq%.1[2]f 0 %.1[2]f %.1[4]f", depth, bend, x-bend, -depth)
	p.x, p.drawnY = x, p.y
}

// route draws a shared lane only for the arrow that made it, so that a picture grows no faster than its flow.
func (c *canvas) route(l *layout, r route) {
	a := r.arrow
	c.put(`<g class="edge %s"`, a.kind.id)
	if a.from.node != nil && a.to.node != nil {
		c.put(` data-from="%s" data-to="%s"`, escaped(a.from.node.Key), escaped(a.to.node.Key))
	}
	p := pen{canvas: c, x: port(r.from, r.label), y: l.top(r.from) + r.from.height}
	c.put(`><path class="line" stroke="%s" stroke-dasharray="%s" d="M%.1f %.1f`, a.kind.colour, cmp.Or(a.kind.dashes, "none"), p.x, p.y)
	p.drawnY, p.y = p.y, l.rows[r.from.row].bottom
	last := r.label
	if r.back {
		// It dips to its label, which lies on the level stretch.
		p.y = l.top(last) + last.height/2 - turn
		p.turnTo(last.onward.x, turn)
		last = last.onward
	}
	for v := last; v != nil; v = v.onward {
		enters, leaves := l.rows[v.row].top, l.rows[v.row].bottom
		if r.back {
			enters, leaves = leaves, enters
		}
		if r.back && v.onward == nil {
			p.y = l.rows[r.to.row].top - rise - float64(v.level)*highLevel + turn
			p.turnTo(port(r.to, v), -turn)
			break
		}
		p.curveTo(v.x, enters)
		if v == r.joins {
			p.flush()
			c.put("\"/></g>\n")
			return
		}
		p.y, last = leaves, v
	}
	if !r.back {
		p.curveTo(port(r.to, last), l.rows[r.to.row].top-headSize)
	}
	p.y = l.top(r.to) - headSize
	p.flush()
	c.put(`"/><path fill="%s" d="M%.1f %.1fh8l-4 %.0fz"/></g>`+"\n", a.kind.colour, p.x-4, p.y, headSize)
}

func (c *canvas) label(l *layout, r route) {
	if r.arrow.label == "" {
		return
	}
	v, top := r.label, l.top(r.label)
	c.put(`<rect class="paper" x="%.1f" y="%.1f" width="%.1f" height="%.0f" rx="4"/>`, v.x-v.width/2, top, v.width, v.height)
	c.put(`<text x="%.1f" y="%.1f" style="fill:%s;font-weight:600">%s</text>`+"\n", v.x, top+12, r.arrow.kind.colour, escaped(r.arrow.label))
}

// legend wraps to the width, and returns where the picture ends.
func (c *canvas) legend(p *Picture, top, width float64) (bottom float64) {
	const sample, spacing = 24.0, 20.0
	x, y := margin, top
	entry := func(name, mark string) {
		needed := sample + 6 + textWidth(name, detailSize)
		if x > margin && x+needed > width-margin {
			x, y = margin, y+spacing
		}
		c.put(`<g transform="translate(%.0f %.0f)">%s<text x="%.0f" y="10">%s</text></g>`+"\n", x, y, mark, sample+6, name)
		x += needed + 12
	}
	swatch := func(colour string) string {
		return fmt.Sprintf(`<rect class="shape" fill="%s" stroke="%[1]s" width="%.0f" height="12" rx="3"/>`, colour, sample)
	}
	usedCategories, usedKinds, unreachable := p.used()
	c.put(`<g class="legend"><path class="line" stroke="%s" opacity=".25" d="M%.0f %.0fH%.0f"/>`, nextKind.colour, margin, top-12, width-margin)
	for _, category := range usedCategories {
		entry(category.name, swatch(category.colour))
	}
	if unreachable {
		entry("Unreachable", `<g class="unreachable">`+swatch(otherCategory.colour)+"</g>")
	}
	x, y = margin, y+spacing
	for _, kind := range usedKinds {
		entry(kind.name, fmt.Sprintf(`<path class="line" stroke="%s" stroke-dasharray="%s" d="M0 6h%.0f"/>`, kind.colour, cmp.Or(kind.dashes, "none"), sample))
	}
	c.put("</g>\n")
	return y + 12 + margin
}
