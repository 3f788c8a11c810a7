package screen

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/ocr"
)

var screenshot = flow.Type{
	Name: "ACTION_SCREENSHOT", Category: category, Success: "screenshot_success", Error: "screenshot_error",
	Summary: "Pictures the screen, with secrets blanked.",
	Params: []flow.Param{
		{Name: "format", Kind: flow.ChoiceParam, Choices: []string{"base64", "file"}, Default: "base64", Doc: "A JPEG in base64, or a PNG file on the phone."},
		{Name: "quality", Kind: flow.NumberParam, Default: "80", Doc: "Of the JPEG, from 1 to 100."},
	},
	Result: flow.Output{Name: "screenshot_base64", Kind: flow.StringKind, Doc: "The picture, or the file's path."},
	Outputs: []flow.Output{
		{Name: "screenshot_width", Kind: flow.IntKind, Doc: "In pixels."},
		{Name: "screenshot_height", Kind: flow.IntKind, Doc: "In pixels."},
	},
	Android:   flow.Standing{Note: "Only file leaves anything on the phone: /sdcard/DCIM/habitat_screenshot_TIME.png."},
	HarmonyOS: flow.Standing{Note: "The file goes to /data/local/tmp."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		if v.Choice("format") == "file" {
			return v.Report(saveScreenshot(ctx, v))
		}
		return v.Report(encodeScreenshot(ctx, v))
	},
}

func picture(ctx context.Context, v *flow.Visit) (image.Image, error) {
	const maxPixels = 64 << 20
	encoded, err := v.Screenshot(ctx)
	if err != nil {
		return nil, err
	}
	if c, _, err := image.DecodeConfig(bytes.NewReader(encoded)); err != nil || c.Width*c.Height > maxPixels {
		return nil, errors.New("the phone's screenshot is no PNG or JPEG image of a screen")
	}
	decoded, _, err := image.Decode(bytes.NewReader(encoded))
	return decoded, err
}

func setScreenshot(v *flow.Visit, result string, size image.Point) {
	v.SetResult(flow.String(result))
	v.Set("screenshot_width", flow.Int(size.X))
	v.Set("screenshot_height", flow.Int(size.Y))
}

func encodeScreenshot(ctx context.Context, v *flow.Visit) error {
	shown, err := picture(ctx, v)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, shown, &jpeg.Options{Quality: v.Int("quality")}); err != nil {
		return err
	}
	if base64.StdEncoding.EncodedLen(encoded.Len()) > flow.MaxVariableBytes {
		return fmt.Errorf("the picture does not fit a variable of %d MiB; lower its quality, or use the format file", flow.MaxVariableBytes>>20)
	}
	setScreenshot(v, base64.StdEncoding.EncodeToString(encoded.Bytes()), shown.Bounds().Size())
	return nil
}

var pictureFolders = map[adapters.Platform]string{adapters.Android: "/sdcard/DCIM", adapters.HarmonyOS: "/data/local/tmp"}

func saveScreenshot(ctx context.Context, v *flow.Visit) error {
	saved, err := v.Act(ctx, "save", func() (*flow.Move, error) {
		shown, err := picture(ctx, v)
		if err != nil {
			return nil, err
		}
		path := fmt.Sprintf("%s/habitat_screenshot_%d.png", pictureFolders[v.Environment().Platform], time.Now().UnixMilli())
		return &flow.Move{Summary: "Save a screenshot as " + path, Do: func(ctx context.Context, device adapters.Device) (string, error) {
			return fmt.Sprintln(path, shown.Bounds().Dx(), shown.Bounds().Dy()), pushPicture(ctx, device, shown, path)
		}}, nil
	})
	if err != nil {
		return err
	}
	var path string
	var size image.Point
	if _, err := fmt.Sscan(saved, &path, &size.X, &size.Y); err != nil {
		return errors.New("the phone did not confirm that it has the file")
	}
	setScreenshot(v, path, size)
	return nil
}

func pushPicture(ctx context.Context, device adapters.Device, shown image.Image, path string) error {
	file, err := os.CreateTemp("", "phonefleet-*.png")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(file, shown), file.Close()); err != nil {
		return err
	}
	return device.Perform(ctx, adapters.Action{Kind: adapters.PushFile, Files: []string{file.Name()}, Text: path})
}

var readPicture = flow.Type{
	Name: "ACTION_OCR", Category: category, Success: "ocr_success", Error: "ocr_error", Run: runOCR,
	Summary: "Reads the text in a picture of the screen, for apps such as games whose dumps hold none.",
	Params:  []flow.Param{{Name: "contains", Doc: "Keep only the blocks with this text, in any case."}},
	Result:  flow.Output{Name: "ocr_text", Kind: flow.StringKind, Doc: "The blocks in reading order, one a line."},
	Outputs: []flow.Output{
		{Name: "ocr_blocks", Kind: flow.StringKind, Doc: "JSON: each block's text, left, top, right, bottom, center_x and center_y."},
		{Name: "ocr_count", Kind: flow.IntKind, Doc: "The number of blocks."},
	},
	Android:   flow.Standing{Note: "Needs tesseract on the host, with the language chi_sim for Chinese. Without it, it reports false."},
	HarmonyOS: flow.Standing{Note: "As on Android."},
}

type block struct {
	Text    string `json:"text"`
	Left    int    `json:"left"`
	Top     int    `json:"top"`
	Right   int    `json:"right"`
	Bottom  int    `json:"bottom"`
	CenterX int    `json:"center_x"`
	CenterY int    `json:"center_y"`
}

func runOCR(ctx context.Context, v *flow.Visit) error {
	var lines []adapters.Element
	encoded, err := v.Screenshot(ctx)
	if err == nil {
		lines, err = ocr.Read(ctx, encoded)
	}
	blocks, texts, tests := []block{}, []string{}, comparisons(v.Text("contains"), false)
	for _, line := range lines {
		if len(tests) == 0 || slices.ContainsFunc(tests, func(fits func(string) bool) bool { return fits(line.Text) }) {
			r := line.Bounds
			blocks, texts = append(blocks, block{line.Text, r.Left, r.Top, r.Right, r.Bottom, r.Center().X, r.Center().Y}), append(texts, line.Text)
		}
	}
	listed, _ := json.Marshal(blocks) // texts and numbers always encode
	v.SetResult(flow.String(strings.Join(texts, "\n")))
	v.Set("ocr_blocks", flow.String(string(listed)))
	v.Set("ocr_count", flow.Int(len(blocks)))
	return v.Report(err)
}
