package ocr

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/phonefleet/phonefleet/adapters"
)

func needTesseract(t *testing.T) {
	t.Helper()
	if !Available() {
		t.Skip("tesseract is not installed, so no image is read")
	}
}

// menu draws a game's menu, and returns where each text is.
func menu(t *testing.T, ink, paper color.Color) (image.Image, map[string]image.Rectangle) {
	t.Helper()
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 48, DPI: 72})
	if err != nil {
		t.Fatal(err)
	}
	canvas := image.NewRGBA(image.Rect(0, 0, 1080, 2400))
	draw.Draw(canvas, canvas.Bounds(), image.NewUniform(paper), image.Point{}, draw.Src)
	areas := map[string]image.Rectangle{}
	for text, at := range map[string]fixed.Point26_6{
		"Start new game": fixed.P(340, 600), "High score 1250": fixed.P(340, 900), "Cancel": fixed.P(200, 2000), "Continue": fixed.P(700, 2000),
	} {
		pen := font.Drawer{Dst: canvas, Src: image.NewUniform(ink), Face: face, Dot: at}
		box, _ := pen.BoundString(text)
		areas[text] = image.Rect(box.Min.X.Floor(), box.Min.Y.Floor(), box.Max.X.Ceil(), box.Max.Y.Ceil())
		pen.DrawString(text)
	}
	return canvas, areas
}

func asPNG(t *testing.T, picture image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestATapOnEachLineLandsOnItsText(t *testing.T) {
	needTesseract(t)
	light, areas := menu(t, color.Black, color.White)
	dark, _ := menu(t, color.White, color.RGBA{R: 20, G: 30, B: 60, A: 255})
	var darkJPEG bytes.Buffer
	if err := jpeg.Encode(&darkJPEG, dark, nil); err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string][]byte{"light PNG": asPNG(t, light), "dark JPEG": darkJPEG.Bytes()} {
		elements, err := Read(t.Context(), file)
		if err != nil || len(elements) != len(areas) {
			t.Fatalf("%s: %+v, %v", name, elements, err)
		}
		paths := map[string]bool{}
		for _, e := range elements {
			tap := e.Bounds.Center()
			if !image.Pt(tap.X, tap.Y).In(areas[e.Label]) || e.Text != e.Label || !e.Clickable || e.Role != adapters.RoleButton || paths[e.Path] {
				t.Errorf("%s: %+v, but the texts are %v", name, e, areas)
			}
			paths[e.Path] = true
		}
	}
}

func TestABlankImageHasNoLinesAndABrokenOneIsAnError(t *testing.T) {
	needTesseract(t)
	blank := asPNG(t, image.NewGray(image.Rect(0, 0, 300, 600)))
	if elements, err := Read(t.Context(), blank); err != nil || len(elements) != 0 {
		t.Errorf("blank: %+v, %v", elements, err)
	}
	if _, err := Read(t.Context(), blank[:60]); err == nil {
		t.Error("half an image was read")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, blank); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestBadInputAndAMissingProgramAreExplained(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if Available() {
		t.Error("available with nothing on PATH")
	}
	for want, input := range map[string][]byte{
		"PNG or JPEG":     []byte("screen.png\n"),
		"bytes":           make([]byte, maxBytes+1),
		"pixels":          asPNG(t, image.NewGray(image.Rect(0, 0, 4100, 4100))),
		"needs tesseract": asPNG(t, image.NewGray(image.Rect(0, 0, 8, 8))),
	} {
		if _, err := Read(t.Context(), input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one about %q", err, want)
		}
	}
}

func TestWordsAreJoinedIntoLines(t *testing.T) {
	table := strings.ReplaceAll(`level page block par line word left top width height conf text
4 1 1 1 1 0 10 10 400 20 -1 line
5 1 1 1 1 1 10 10 40 20 90.5 开始
5 1 1 1 1 2 52 10 40 20 90 游戏
5 1 1 1 1 3 300 10 40 20 90 Not
5 1 1 1 1 4 350 10 40 20 30 now
5 1 2 1 1 1 10 50 20 20 21 Q
5 1 3 1 1 1 10 90 20 20 95 @
5 1 4 1 1 1 x 90 20 20 95 broken
`, " ", "\t")
	var labels []string
	for _, e := range elementsOf(table) {
		labels = append(labels, e.Label)
	}
	if want := []string{"开始游戏", "Not now"}; !slices.Equal(labels, want) {
		t.Errorf("lines %q, want %q", labels, want)
	}
}
