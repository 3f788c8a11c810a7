// Package ocr reads the text of a screenshot with the tesseract program, for
// screens that have no accessibility tree, such as games.
package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // HarmonyOS screenshots
	_ "image/png"  // Android screenshots
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	program   = "tesseract"
	deadline  = 30 * time.Second
	maxBytes  = 32 << 20
	maxPixels = 16 << 20
	maxOutput = 4 << 20
)

// ErrUnavailable means that this machine cannot read images.
var ErrUnavailable = errors.New("OCR needs tesseract on PATH with one of the languages eng, deu and chi_sim (Debian: apt install tesseract-ocr)")

// Available reports whether Read has a program and a language to work with.
func Available() bool {
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	_, err := languages(ctx)
	return err == nil
}

// Read returns the lines of text in a PNG or JPEG image, from top to bottom.
// Each is a button, because an image does not tell what takes a tap.
func Read(ctx context.Context, picture []byte) ([]adapters.Element, error) {
	if len(picture) > maxBytes {
		return nil, fmt.Errorf("the image has %d bytes, and OCR takes at most %d", len(picture), maxBytes)
	}
	// Tesseract takes any input that is no image for a list of files or URLs to read.
	size, _, err := image.DecodeConfig(bytes.NewReader(picture))
	if err != nil {
		return nil, fmt.Errorf("OCR takes a PNG or JPEG image: %w", err)
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, fmt.Errorf("the image is %d by %d, and OCR takes at most %d pixels", size.Width, size.Height, maxPixels)
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	installed, err := languages(ctx)
	if err != nil {
		return nil, err
	}
	// Mode 11 looks for scattered text, where the default expects a printed page.
	table, err := run(ctx, picture, "stdin", "stdout", "-l", strings.Join(installed, "+"), "--psm", "11", "-c", "tessedit_create_tsv=1")
	if err != nil {
		return nil, err
	}
	return elementsOf(table), nil
}

func languages(ctx context.Context) ([]string, error) {
	listed, err := run(ctx, nil, "--list-langs")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, ErrUnavailable
	}
	if err != nil {
		return nil, err
	}
	installed := slices.DeleteFunc([]string{"eng", "deu", "chi_sim"}, func(language string) bool {
		return !slices.Contains(strings.Fields(listed), language)
	})
	if len(installed) == 0 {
		return nil, ErrUnavailable
	}
	return installed, nil
}

func run(ctx context.Context, input []byte, args ...string) (string, error) {
	var stdout, stderr limited
	cmd := exec.CommandContext(ctx, program, args...)
	// A rack host has many phones to serve, and tesseract would take four cores.
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w: %.200q", program, errors.Join(ctx.Err(), err), stderr.text.String())
	}
	return stdout.text.String(), nil
}

type limited struct{ text strings.Builder }

func (l *limited) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > maxOutput {
		return 0, fmt.Errorf("more than %d bytes of output", maxOutput)
	}
	return l.text.Write(p)
}
