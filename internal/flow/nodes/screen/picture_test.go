package screen_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
	"github.com/phonefleet/phonefleet/internal/ocr"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
)

func TestScreenshot(t *testing.T) {
	t.Parallel()
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		b := flowtest.On(t, platform, hdctest.CLI(t), screen.Types)
		run := b.Nodes(`ACTION_SCREENSHOT {"quality": 20}`).Want(`{"screenshot_success": true}`)
		inline, err := jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(run.Variables["screenshot_base64"].Str)))
		if err != nil {
			t.Fatal(err)
		}
		size := fmt.Sprintf(`{"screenshot_width": %d, "screenshot_height": %d}`, inline.Width, inline.Height)
		run.Want(size)

		run = b.Nodes(`ACTION_SCREENSHOT {"format": "file", "output_var": "path"}`).Want(size)
		var file bytes.Buffer
		if err := b.Device.(adapters.FileReader).ReadFile(t.Context(), run.Variables["path"].Str, &file); err != nil {
			t.Fatal(err)
		}
		if saved, err := png.DecodeConfig(&file); err != nil || saved.Width != inline.Width {
			t.Errorf("the file is %d wide: %v", saved.Width, err)
		}
	}
}

// A drawingHost shows a game, since tesseract cannot read the simulator's font.
type drawingHost struct{ flow.Host }

func (drawingHost) Screenshot(context.Context) ([]byte, error) {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 48, DPI: 72})
	if err != nil {
		return nil, err
	}
	canvas := image.NewGray(image.Rect(0, 0, 600, 600))
	for text, at := range map[string]fixed.Point26_6{"Start new game": fixed.P(100, 200), "High score": fixed.P(100, 400)} {
		(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: at}).DrawString(text)
	}
	var file bytes.Buffer
	err = png.Encode(&file, canvas)
	return file.Bytes(), err
}

func TestOCRFindsWhereToTap(t *testing.T) {
	if !ocr.Available() {
		t.Skip(ocr.ErrUnavailable)
	}
	b := flowtest.Pure(t, screen.Types)
	b.Host = drawingHost{b.Host}
	b.Nodes(`ACTION_OCR`).Want(`{"ocr_success": true, "ocr_count": 2, "ocr_text": "Start new game\nHigh score"}`)
	listed := b.Nodes(`ACTION_OCR {"contains": "SCORE"}`).Want(`{"ocr_count": 1}`).Variables["ocr_blocks"].Str
	var blocks []struct {
		X int `json:"center_x"`
		Y int `json:"center_y"`
	}
	if err := json.Unmarshal([]byte(listed), &blocks); err != nil || len(blocks) != 1 || !image.Pt(blocks[0].X, blocks[0].Y).In(image.Rect(150, 365, 300, 400)) {
		t.Errorf("the blocks are %s: %v", listed, err)
	}
}

func TestOCRSaysWhatItLacks(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	run := flowtest.On(t, adapters.Android, "", screen.Types).Nodes(`ACTION_OCR`).Want(`{"ocr_success": false, "ocr_count": 0}`)
	if reason := run.Variables["ocr_error"].Str; !strings.Contains(reason, "tesseract") {
		t.Errorf("the reason is %q", reason)
	}
}
