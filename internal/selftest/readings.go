package selftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // HarmonyOS
	_ "image/png"  // Android
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

func (b *bench) describe(ctx context.Context) (_ string, err error) {
	b.info, err = b.Device.Describe(ctx)
	return fmt.Sprintf("model %q, version %q, API %d, locale %q, hardware id %q", b.info.Model, b.info.OS, b.info.API, b.info.Locale, b.info.HardwareID), err
}

func (b *bench) screen(ctx context.Context) (string, error) {
	screen, err := b.Device.Observe(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d elements of %s", len(screen.Elements), screen.Package), unless(len(screen.Elements) > 0, "the screen has no elements")
}

func (b *bench) screenshot(ctx context.Context) (string, error) {
	data, err := b.Device.Screenshot(ctx)
	if err != nil {
		return "", err
	}
	picture, format, err := image.DecodeConfig(bytes.NewReader(data))
	return fmt.Sprintf("%s, %dx%d", format, picture.Width, picture.Height), err
}

func (b *bench) vitals(ctx context.Context) (string, error) {
	reader, err := ability[adapters.VitalsReader](b)
	if err != nil {
		return "", err
	}
	vitals, err := reader.Vitals(ctx)
	if err != nil {
		return "", err
	}
	var readings []string
	if vitals.Battery != nil {
		readings = append(readings, fmt.Sprintf("battery %d%%", *vitals.Battery))
	}
	if vitals.Temperature != nil {
		readings = append(readings, fmt.Sprintf("%.1f °C", *vitals.Temperature))
	}
	if vitals.FreeStorage != nil {
		readings = append(readings, fmt.Sprintf("%.1f GB free", float64(*vitals.FreeStorage)/1e9))
	}
	return strings.Join(readings, ", "), unless(readings != nil, "the phone gave no readings")
}

func (b *bench) foreground(ctx context.Context) (string, error) {
	reader, err := ability[adapters.ForegroundReader](b)
	if err != nil {
		return "", err
	}
	app, foregroundErr := reader.Foreground(ctx)
	screen, err := b.Device.Observe(ctx)
	if err := errors.Join(foregroundErr, err); err != nil {
		return "", err
	}
	return app.ID, unless(app.ID == screen.Package, "it names %q, but the screen shows %q", app.ID, screen.Package)
}

func (b *bench) log(ctx context.Context) (string, error) {
	reader, err := ability[adapters.LogReader](b)
	if err != nil {
		return "", err
	}
	log, err := reader.Log(ctx, 50)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d bytes", len(log)), unless(strings.TrimSpace(log) != "", "the log is empty")
}

func (b *bench) crashes(ctx context.Context) (string, error) {
	reader, err := ability[adapters.CrashReader](b)
	if err != nil {
		return "", err
	}
	crashes, err := reader.Crashes(ctx, "")
	if err == nil && len(crashes) == 0 {
		err = unseen("the crash log was read and holds none")
	}
	return fmt.Sprintf("%d in the log", len(crashes)), err
}

func (b *bench) record(ctx context.Context) (string, error) {
	recorder, err := ability[adapters.Recorder](b)
	if err != nil {
		return "", err
	}
	filming, stop := context.WithTimeout(ctx, 2*time.Second)
	defer stop()
	var video bytes.Buffer
	if err := recorder.Record(ctx, filming.Done(), &video); err != nil {
		return "", err
	}
	return fmt.Sprintf("an MP4 of %d bytes", video.Len()), unless(video.Len() > 8 && string(video.Bytes()[4:8]) == "ftyp", "the recording is no MP4")
}
