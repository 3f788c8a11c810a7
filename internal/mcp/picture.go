package mcp

import (
	"bytes"
	"image"
	"image/jpeg"
	_ "image/png" // what most phones give

	"golang.org/x/image/draw"
)

// Models shrink a larger picture themselves, and their coordinates would then fit nothing that we know.
const pictureSide, pictureQuality = 1280, 80

type pictureSizes struct {
	Width        int `json:"width"`
	Height       int `json:"height"`
	ScreenWidth  int `json:"screen_width"`
	ScreenHeight int `json:"screen_height"`
}

// fit makes a JPEG of a screenshot that a client can pass to its model.
func fit(screenshot []byte) ([]byte, pictureSizes, error) {
	source, _, err := image.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return nil, pictureSizes{}, err
	}
	screen := source.Bounds().Size()
	size := screen.Mul(pictureSide).Div(max(screen.X, screen.Y, pictureSide))
	small := image.NewRGBA(image.Rectangle{Max: size})
	draw.BiLinear.Scale(small, small.Rect, source, source.Bounds(), draw.Src, nil)
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, small, &jpeg.Options{Quality: pictureQuality})
	return picture.Bytes(), pictureSizes{size.X, size.Y, screen.X, screen.Y}, err
}
