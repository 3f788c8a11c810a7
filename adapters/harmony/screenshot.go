package harmony

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // what snapshot_display writes
	_ "image/png"  // what uitest writes
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const maxPixels = 40_000_000

// Screenshot implements adapters.Device. A dark screen gives ErrAsleep, as its image would be an old one.
func (d *device) Screenshot(ctx context.Context) ([]byte, error) {
	state, err := d.wakefulness(ctx)
	if err != nil {
		return nil, err
	}
	if state.dark == yes {
		return nil, errDark
	}
	path := scratchPath(".jpeg")
	picture, quickErr := d.shoot(ctx, hdc.Cmd("snapshot_display", "-f", path), path, "success")
	if quickErr == nil || isFatal(ctx, quickErr) {
		return picture, quickErr
	}
	path = scratchPath(".png")
	picture, err = d.shoot(ctx, hdc.Cmd("uitest screenCap", "-p", path), path, "saved to")
	if errors.Is(err, adapters.ErrUnsupported) {
		return nil, quickErr
	}
	return picture, err
}

func (d *device) shoot(ctx context.Context, command hdc.Command, path, success string) (picture []byte, err error) {
	defer func() { d.discard(ctx, path, err) }()
	output, err := d.ask(ctx, command)
	switch {
	case err != nil:
		return nil, err
	case strings.Contains(output, success):
	case lacksProgram(command, output) || inputRefused.output.MatchString(head(output)):
		return nil, fmt.Errorf("%w: the phone does not run %s", adapters.ErrUnsupported, command.Name())
	default:
		return nil, fmt.Errorf("no screenshot: %s printed %s", command.Name(), excerpt(output))
	}
	err = d.fetch(ctx, path, func(content []byte) (err error) {
		picture, err = parsePicture(content)
		return err
	})
	return picture, err
}

// parsePicture cuts a whole image out of whatever was printed around it.
func parsePicture(output []byte) ([]byte, error) {
	start, ending := bytes.Index(output, []byte("\xff\xd8\xff")), []byte("\xff\xd9")
	if png := bytes.Index(output, []byte("\x89PNG\r\n")); png >= 0 && (start < 0 || png < start) {
		start, ending = png, []byte("IEND\xaeB`\x82")
	}
	end := bytes.LastIndex(output, ending)
	if start < 0 || end < start {
		return nil, errors.New("the screenshot arrived cut short, or not at all: check the phone's cable or network")
	}
	data := output[start : end+len(ending)]
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, fmt.Errorf("no screenshot: %d by %d pixels is larger than any phone's screen", size.Width, size.Height)
	}
	if _, _, err := image.Decode(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("the screenshot arrived damaged (%w): check the phone's cable or network", err)
	}
	return data, nil
}
