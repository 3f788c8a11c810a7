package android

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	maxPixels   = 40_000_000
	maxDisplays = 4
)

var displayLine = regexp.MustCompile(`(?m)^Display (\d+)`)

// A capture is a screenshot that is known to decode.
type capture struct {
	png     []byte
	picture image.Image
	// ambiguous is set if the phone warned that it picked one of several displays.
	ambiguous bool
}

// Screenshot implements adapters.Device. A black image is no error: apps may forbid capture.
func (d *device) Screenshot(ctx context.Context) ([]byte, error) {
	shot, err := d.capture(ctx, adb.Cmd("screencap", "-p"))
	if err != nil {
		return nil, err
	}
	if !shot.ambiguous || !isBlack(shot.picture) {
		return shot.png, nil
	}
	// A foldable may have picked the display that is off.
	displays, _ := d.ask(ctx, adb.Cmd("dumpsys SurfaceFlinger", "--display-id"))
	for _, m := range displayLine.FindAllStringSubmatch(displays, maxDisplays) {
		if other, err := d.capture(ctx, adb.Cmd("screencap", "-p", "-d", m[1])); err == nil && !isBlack(other.picture) {
			return other.png, nil
		}
	}
	return shot.png, nil
}

func (d *device) capture(ctx context.Context, command adb.Command) (capture, error) {
	result, err := d.transport.Exec(ctx, command)
	if errors.Is(err, adb.ErrRefused) {
		result, err = d.transport.Shell(ctx, command)
	}
	if err != nil && !errors.Is(err, adb.ErrRefused) {
		return capture{}, err
	}
	if err == nil {
		d.facts.note(command, result)
	}
	shot, decodeErr := parseCapture(result.Stdout)
	if decodeErr != nil && (err != nil || lacksProgram(command, result)) {
		return capture{}, fmt.Errorf("%w: the phone does not run screencap", adapters.ErrUnsupported)
	}
	return shot, decodeErr
}

// parseCapture cuts the PNG out of whatever was printed around it.
func parseCapture(output []byte) (capture, error) {
	start := bytes.Index(output, []byte("\x89PNG\r"))
	if start < 0 {
		return capture{}, fmt.Errorf("no screenshot: screencap printed %s: check that the screen is on", excerpt(string(output)))
	}
	data := output[start:]
	// The signature shows whether an old phone's terminal rewrote line feeds.
	if bytes.HasPrefix(data, []byte("\x89PNG\r\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err == nil && size.Width*size.Height > maxPixels {
		return capture{}, fmt.Errorf("no screenshot: %d by %d pixels is larger than any phone's screen", size.Width, size.Height)
	}
	unread := bytes.NewReader(data)
	picture, err := png.Decode(unread)
	if err != nil {
		return capture{}, fmt.Errorf("the screenshot arrived damaged (%w): check the phone's cable or network", err)
	}
	return capture{
		png:       data[:len(data)-unread.Len()],
		picture:   picture,
		ambiguous: bytes.Contains(output[:start], []byte("Multiple displays")),
	}, nil
}

func isBlack(picture image.Image) bool {
	const sampleEvery = 4
	area := picture.Bounds()
	for y := area.Min.Y; y < area.Max.Y; y += sampleEvery {
		for x := area.Min.X; x < area.Max.X; x += sampleEvery {
			if r, g, b, _ := picture.At(x, y).RGBA(); r|g|b != 0 {
				return false
			}
		}
	}
	return true
}
