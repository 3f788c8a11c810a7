package activities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// maxReels bounds a film, which a phone records a few minutes at a time.
	maxReels = 10
	// shortestReel tells a recorder that reached its limit from one that gives up at once.
	shortestReel = 10 * time.Second
	// filmPatience is the wait for the last reel of a task that ended by itself, and filmHaste of any other.
	filmPatience = 2 * time.Minute
	filmHaste    = 500 * time.Millisecond
)

// A film records a lease, beside its activities.
type film struct {
	stop, done chan struct{}
	abort      context.CancelFunc
}

func (p *phone) startFilming(ctx context.Context, v visit) {
	d := p.dossier
	recorder, able := v.device.(adapters.Recorder)
	switch {
	case len(p.secrets.opened.Values) > 0:
		d.warn("video is off, because the task has secrets and a film cannot be masked")
		return
	case p.secrets.redactor.Active():
		d.warn("video is off, because %s may still show an earlier task's secret and a film cannot be masked", p.id)
		return
	case !able:
		d.warn("no video was kept: this phone cannot film its screen")
		return
	}
	ctx, abort := context.WithCancel(context.WithoutCancel(ctx))
	f := &film{stop: make(chan struct{}), done: make(chan struct{}), abort: abort}
	d.film = f
	go func() {
		defer close(f.done)
		if err := p.shoot(ctx, v.call, recorder, f.stop); err != nil && ctx.Err() != nil {
			d.warn("the video's last part was dropped, to free the phone in time")
		} else if err != nil {
			d.warn("the video is missing or incomplete: %v", err)
		}
	}()
}

func (p *phone) shoot(ctx context.Context, call task.Call, recorder adapters.Recorder, stop <-chan struct{}) error {
	for reel := 1; reel <= maxReels; reel++ {
		artifact, began := task.Artifact{Name: fmt.Sprintf("video-%02d.mp4", reel), Kind: task.VideoArtifact}, time.Now()
		if _, err := p.store.Exhibit(ctx, call, artifact.Name); err == nil { // from before the host restarted
			continue
		}
		if err := p.keepReel(ctx, call, artifact, recorder, stop); err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		default:
		}
		if time.Since(began) < shortestReel {
			return errors.New("the phone's recorder stopped by itself")
		}
	}
	return fmt.Errorf("a film has at most %d parts", maxReels)
}

// keepReel goes by way of a file, so that a rack's films are not all in memory.
func (p *phone) keepReel(ctx context.Context, call task.Call, artifact task.Artifact, recorder adapters.Recorder, stop <-chan struct{}) error {
	file, err := os.CreateTemp("", "phonefleet-video-")
	if err != nil {
		return err
	}
	_ = os.Remove(file.Name()) // at once, so that a killed host leaves none
	defer func() { _ = file.Close() }()
	if err := recorder.Record(ctx, stop, file); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = p.store.PutExhibit(ctx, call, artifact, file)
	return err
}

// stopFilming returns once the phone no longer records. It gives up the last reel after patience, or when ctx ends.
func (p *phone) stopFilming(ctx context.Context, patience time.Duration) {
	if p.dossier == nil || p.dossier.film == nil {
		return
	}
	f := p.dossier.film
	p.dossier.film = nil
	close(f.stop)
	select {
	case <-f.done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	f.abort()
	<-f.done
}
