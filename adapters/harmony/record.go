package harmony

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const (
	recorderBundle  = "com.huawei.hmos.screenrecorder"
	recorderAbility = recorderBundle + ".ServiceExtAbility"
	maxRecording    = 10 * time.Minute
	videoLooks      = 20
	// stopPatience limits how long a cancelled recording goes on to stop the recorder.
	stopPatience = 3 * time.Second
)

var (
	mediaURI  = regexp.MustCompile(`file://media/[\w./-]+`)
	mediaPath = regexp.MustCompile(`(?m)^"?(/[\w./-]+\.mp4)`)
)

// Record implements adapters.Recorder with Huawei's screen recorder, which one
// command both starts and stops.
func (d *device) Record(ctx context.Context, stop <-chan struct{}, into io.Writer) error {
	switch {
	case !d.target.HasProgram():
		return hdc.ErrNoProgram
	case !d.extras.get().recorder:
		return fmt.Errorf("%w: the phone has no screen recorder that hdc can start", adapters.ErrUnsupported)
	case !d.recording.CompareAndSwap(false, true):
		return errors.New("the phone is being recorded already: stop that recording first")
	}
	defer d.recording.Store(false)

	copyPath := scratchPath(".mp4")
	if err := d.film(ctx, path.Base(copyPath), stop); err != nil {
		return fmt.Errorf("record the screen: %w", err)
	}
	return d.collectVideo(ctx, copyPath, into)
}

func (d *device) film(ctx context.Context, name string, stop <-chan struct{}) error {
	p, recorder := performance{device: d}, ability{Name: recorderAbility}
	if err := p.requireAwake(ctx); err != nil {
		return err
	}
	if err := p.startAbility(ctx, recorderBundle, recorder, []string{"--ps", "CustomizedFileName", name}); err != nil {
		return err
	}
	wasListed := d.listsRecorder(ctx) == yes
	select {
	case <-stop:
	case <-ctx.Done():
	case <-time.After(maxRecording):
	}
	stopCtx := ctx
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		stopCtx, cancel = context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
		defer cancel()
	}
	// A recorder that has ended by itself, as it does when the screen locks, would start again.
	if wasListed && d.listsRecorder(stopCtx) == no {
		return ctx.Err()
	}
	return errors.Join(ctx.Err(), p.startAbility(stopCtx, recorderBundle, recorder, nil))
}

func (d *device) listsRecorder(ctx context.Context) answer {
	report, err := d.ask(ctx, hdc.Cmd("aa dump -a"))
	if err != nil || !strings.Contains(report, "AppRunningRecords") {
		return unknown
	}
	return answerOf(strings.Contains(report, recorderAbility))
}

// collectVideo takes the video out of the phone's gallery, by way of copyPath where it must.
func (d *device) collectVideo(ctx context.Context, copyPath string, into io.Writer) (err error) {
	defer func() { d.discard(ctx, copyPath, err) }()
	for range videoLooks {
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return err
		}
		found, err := d.ask(ctx, hdc.Cmd("mediatool query", path.Base(copyPath), "-u"))
		if err != nil {
			return err
		}
		uri, source := mediaURI.FindString(head(found)), submatch(mediaPath, head(found))
		if uri != "" {
			source = copyPath
			if _, err := d.shell(ctx, (hdc.TransferTimeouts-1)*d.timeout, hdc.Cmd("mediatool recv", uri, copyPath)); err != nil {
				return err
			}
		}
		if source == "" {
			continue
		}
		video := videoWriter{into: into}
		switch err := d.target.Receive(ctx, source, &video, hdc.MaxFile); {
		case err != nil && (video.began || isFatal(ctx, err)):
			return err
		case video.began && uri != "":
			// A video left in the gallery is no reason to fail.
			_, _ = d.ask(ctx, hdc.Cmd("mediatool delete", uri))
			return nil
		case video.began:
			return nil
		}
	}
	return errors.New("the recorder left no video: keep the phone unlocked while it records, and check its storage")
}

// A videoWriter notes whether anything came, as the gallery lists a video before it is written.
type videoWriter struct {
	into  io.Writer
	began bool
}

func (w *videoWriter) Write(data []byte) (int, error) {
	w.began = true
	return w.into.Write(data)
}
