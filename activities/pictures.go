package activities

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	_ "image/png" // Android
	"time"

	"golang.org/x/image/draw"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxStepPictures = 200
	// pictureSide is the longer side of a step's picture, at which a phone's text can still be read.
	pictureSide    = 960
	pictureQuality = 70
	pictureTimeout = 10 * time.Second
)

// pictureStep keeps the screen that a step's first move was chosen on. It must
// come before the gate, so that it never parts a risky move from its last look.
func (p *phone) pictureStep(ctx context.Context, v visit, step int, move string, action adapters.Action, target *adapters.Element) {
	d := p.dossier
	if d == nil || d.fixture.Screenshots != task.EveryStep {
		return
	}
	if first, has := d.pictured[step]; has && first != move {
		return
	} else if !has && len(d.pictured) == maxStepPictures {
		d.warn("only the first %d steps were pictured", maxStepPictures)
		return
	}
	d.pictured[step] = move
	looking, cancel := context.WithTimeout(ctx, pictureTimeout)
	defer cancel()
	picture, err := p.screenshot(looking, v)
	artifact := task.Artifact{Name: fmt.Sprintf("step-%04d.jpg", step), Kind: task.ScreenshotArtifact, Step: step}
	if err == nil {
		picture, artifact.Target, err = shrink(picture, touched(action, target))
	}
	if err == nil {
		p.exhibit(ctx, v.call, artifact, picture)
	} else if ctx.Err() == nil {
		d.warn("a step was not pictured: %v", err)
	}
}

// pictureMove pictures a goal's step, unless an earlier run of this activity has made the move.
func (p *phone) pictureMove(ctx context.Context, v visit, key string, action adapters.Action, target *adapters.Element) {
	if p.dossier == nil || p.dossier.fixture.Screenshots != task.EveryStep {
		return
	}
	if _, known, err := p.recall(ctx, key); !known && err == nil {
		p.pictureStep(ctx, v, v.call.Step, key, action, target)
	}
}

func touched(action adapters.Action, target *adapters.Element) image.Rectangle {
	const fingertip = 40
	switch {
	case target != nil:
		return image.Rect(target.Bounds.Left, target.Bounds.Top, target.Bounds.Right, target.Bounds.Bottom)
	case action.At != adapters.Point{}:
		return image.Rect(action.At.X, action.At.Y, action.At.X, action.At.Y).Inset(-fingertip)
	}
	return image.Rectangle{}
}

// shrink makes a small JPEG of a screenshot, and finds an area of the screen in it.
func shrink(encoded []byte, area image.Rectangle) (_ []byte, target *[4]int, _ error) {
	source, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, nil, err
	}
	size := source.Bounds().Size()
	scale := func(p image.Point) image.Point { return p.Mul(pictureSide).Div(max(size.X, size.Y, pictureSide)) }
	small := image.NewRGBA(image.Rectangle{Max: scale(size)})
	draw.ApproxBiLinear.Scale(small, small.Rect, source, source.Bounds(), draw.Src, nil)
	if area = (image.Rectangle{Min: scale(area.Min), Max: scale(area.Max)}).Intersect(small.Rect); !area.Empty() {
		target = &[4]int{area.Min.X, area.Min.Y, area.Max.X, area.Max.Y}
	}
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, small, &jpeg.Options{Quality: pictureQuality})
	return picture.Bytes(), target, err
}
