package handset

import (
	"image"
	"image/color"
	"image/png"
	"io"

	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// Indexes into palette.
const (
	black uint8 = iota
	paper
	ink
	muted
	accent
	surface
)

// A small palette lets a full-size screenshot be encoded in milliseconds.
var palette = color.Palette{
	black:   color.Black,
	paper:   color.RGBA{R: 0xf8, G: 0xf9, B: 0xfc, A: 0xff},
	ink:     color.RGBA{R: 0x1b, G: 0x1c, B: 0x1f, A: 0xff},
	muted:   color.RGBA{R: 0x74, G: 0x77, B: 0x7f, A: 0xff},
	accent:  color.RGBA{R: 0x2f, G: 0x62, B: 0xc4, A: 0xff},
	surface: color.RGBA{R: 0xdd, G: 0xe3, B: 0xf0, A: 0xff},
}

// WritePNG draws the screen at its full size.
func (s Screen) WritePNG(w io.Writer) error {
	c := canvas{img: image.NewPaletted(s.Bounds(), palette), clip: s.Bounds(), dot: max(1, s.Spec.Density/140)}
	if !s.Asleep {
		c.fill(s.Bounds(), paper)
		c.drawPage(s)
		c.drawDialog(s.Dialog)
		if s.Field != nil && (s.Dialog != nil || s.Style == Search) {
			c.drawField(*s.Field)
		}
	}
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return encoder.Encode(w, c.img)
}

type canvas struct {
	img  *image.Paletted
	clip image.Rectangle
	// dot is the side, in pixels, of one dot of the bitmap font.
	dot int
}

func (c canvas) drawPage(s Screen) {
	c.write(s.Title.Label, s.Title.Bounds, accent)
	if s.Up != nil {
		c.write("  <", s.Up.Bounds, ink)
	}
	if s.Clear != nil {
		c.write("  x", s.Clear.Bounds, ink)
	}
	if s.SearchBar != nil {
		c.fill(s.SearchBar.Bounds, surface)
		c.write("  "+s.SearchBar.Label, s.SearchBar.Bounds, muted)
	}
	c.clip = s.List
	for _, item := range s.Items {
		if item.Kind == Button || item.Kind == Dropdown || item.Kind == TextField {
			c.fill(item.Bounds, surface)
		}
		if item.Field != nil {
			c.drawField(*item.Field)
			continue
		}
		c.fill(item.IconBounds, accent)
		c.write(item.Label, item.LabelBounds, ink)
		c.write(item.Summary, item.SummaryBounds, muted)
		control := item.ControlBounds.Inset(4 * c.dot)
		if item.Checked {
			c.fill(control, accent)
		} else {
			c.fill(control, surface)
		}
		if item.Max > 0 {
			c.fill(box(control.Min.X, control.Min.Y, control.Dx()*item.Value/item.Max, control.Dy()), accent)
		}
	}
}

func (c canvas) drawDialog(d *DialogBox) {
	if d == nil {
		return
	}
	c.fill(d.Bounds, surface)
	c.write(d.Title.Label, d.Title.Bounds, ink)
	c.write(d.Message.Label, d.Message.Bounds, muted)
	c.write(d.Cancel.Label, d.Cancel.Bounds, accent)
	c.write(d.Confirm.Label, d.Confirm.Bounds, accent)
}

func (c canvas) drawField(f Field) {
	if f.Text == "" {
		c.write(f.Label, f.Bounds, muted)
	}
	c.write(f.Shown(), f.Bounds, ink)
}

func (c canvas) fill(r image.Rectangle, shade uint8) {
	r = r.Intersect(c.clip)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		row := c.img.Pix[c.img.PixOffset(r.Min.X, y):][:r.Dx()]
		for x := range row {
			row[x] = shade
		}
	}
}

// write draws one line, centred vertically in its box and cut at the box's edge.
func (c canvas) write(text string, within image.Rectangle, shade uint8) {
	face := basicfont.Face7x13
	c.clip = c.clip.Intersect(within)
	left, top := within.Min.X, within.Min.Y+(within.Dy()-face.Height*c.dot)/2
	for _, letter := range text {
		if left >= within.Max.X {
			return
		}
		if letter == '\u2011' {
			letter = '-' // The font has ASCII only.
		}
		glyph, mask, origin, _, _ := face.Glyph(fixed.Point26_6{}, letter)
		for y := range glyph.Dy() {
			for x := range glyph.Dx() {
				if _, _, _, alpha := mask.At(origin.X+x, origin.Y+y).RGBA(); alpha > 0 {
					c.fill(box(left+x*c.dot, top+y*c.dot, c.dot, c.dot), shade)
				}
			}
		}
		left += face.Advance * c.dot
	}
}
