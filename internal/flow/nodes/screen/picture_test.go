package screen_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
	"github.com/phonefleet/phonefleet/internal/ocr"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
)

func TestScreenshot(t *testing.T) {
	onBoth(t, func(t *testing.T, b bench) {
		run := b.Nodes(`ACTION_SCREENSHOT {"quality": 20}`).Want(`{"screenshot_success": true}`)
		inline, err := jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(run.Variables["screenshot_base64"].Str)))
		if err != nil {
			t.Fatal(err)
		}
		size := fmt.Sprintf(`{"screenshot_width": %d, "screenshot_height": %d}`, inline.Width, inline.Height)
		run.Want(size)

		run = b.Nodes(`ACTION_SCREENSHOT {"format": "file", "output_var": "path"}`).Want(size)
		var file bytes.Buffer
		if err := b.Device.(adapters.Files).ReadFile(t.Context(), run.Variables["path"].Str, &file); err != nil {
			t.Fatal(err)
		}
		if saved, err := png.DecodeConfig(&file); err != nil || saved.Width != inline.Width {
			t.Errorf("the file is %d wide: %v", saved.Width, err)
		}
	})
}

func TestOCRFindsWhereToTap(t *testing.T) {
	if !ocr.Available() {
		t.Skip(ocr.ErrUnavailable)
	}
	onBoth(t, func(t *testing.T, b bench) {
		b.open(apps.NotesID)
		run := b.Nodes(`ACTION_OCR {"contains": "NEW"}`).Want(`{"ocr_success": true, "ocr_count": 1}`)
		_, centre, _ := strings.Cut(run.Variables["ocr_blocks"].Str, `"center_x":`)
		b.Nodes(`ACTION_CLICK {"target": "` + strings.NewReplacer(`"center_y":`, "", "}]", "").Replace(centre) + `"}`)
		b.wantInputs("tap", "New note")
	})
}

func TestOCRSaysWhatItLacks(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	run := flowtest.On(t, adapters.Android, "", screen.Types).Nodes(`ACTION_OCR`).Want(`{"ocr_success": false, "ocr_count": 0}`)
	if reason := run.Variables["ocr_error"].Str; !strings.Contains(reason, "tesseract") {
		t.Errorf("the reason is %q", reason)
	}
}
