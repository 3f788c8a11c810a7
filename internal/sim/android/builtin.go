package android

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	cameraID  = "com.android.camera2"
	browserID = "com.android.browser"
	playerID  = "com.android.music"
	chooserID = "com.android.intentresolver"

	keyCamera handset.Key = "CAMERA"
)

// builtinFor returns what serves an intent that no app takes, or nil.
func (s *System) builtinFor(in intent) func(context.Context) error {
	say, received := s.handset.Spec().Say, handset.Input{Kind: handset.KindIntent, Target: in.action, Text: in.extrasText()}
	show := func(id, title, text string) func(context.Context) error {
		return func(ctx context.Context) error {
			return s.handset.ShowBuiltin(ctx, received, id, func(*handset.Session) handset.Page {
				return handset.Page{Title: title, Style: handset.Form, Rows: []handset.Row{{ID: "content", Title: text}}}
			})
		}
	}
	file, isFile := strings.CutPrefix(in.data, "file://")
	switch view := in.action == "android.intent.action.VIEW"; {
	case in.pkg != "", in.component != "", len(s.resolve(in)) > 0, s.Staged(faultActivityMissing):
		return nil
	case view && (strings.HasPrefix(in.data, "https://") || strings.HasPrefix(in.data, "http://")):
		return func(ctx context.Context) error { return s.handset.Browse(ctx, browserID, in.data) }
	case view && isFile:
		received.Text = in.data
		return func(ctx context.Context) error {
			if err := show(playerID, say("Music", "音乐"), file)(ctx); err != nil {
				return err
			}
			around := s.handset.Surroundings()
			around.Music = true
			s.handset.SetSurroundings(around)
			return nil
		}
	case in.action == "android.intent.action.SEND":
		return show(chooserID, say("Share", "分享"), in.extras["android.intent.extra.TEXT"])
	case in.action == "android.media.action.STILL_IMAGE_CAMERA":
		return show(cameraID, say("Camera", "相机"), say("Shutter", "快门"))
	case in.action == "android.intent.action.SET_ALARM":
		return func(ctx context.Context) error {
			if err := s.handset.Receive(ctx, received); err != nil {
				return err
			}
			const extra = "android.intent.extra.alarm."
			return s.handset.SetSetting(fmt.Sprintf("alarm_%02s:%02s", in.extras[extra+"HOUR"], in.extras[extra+"MINUTES"]), in.extras[extra+"MESSAGE"])
		}
	}
	return nil
}

func (s *System) startBuiltin(ctx context.Context, p *shell.Process, in intent, serve func(context.Context) error) error {
	p.Printf("Starting: %s\n", in)
	if err := serve(ctx); err != nil {
		return err
	}
	if in.has("-W") {
		p.Printf("Status: ok\nLaunchState: COLD\nTotalTime: 214\nWaitTime: 219\nComplete\n")
	}
	return nil
}

// shoot stores a black photo, if the camera is open.
func (s *System) shoot() error {
	if screen := s.handset.Screen(); screen.App != cameraID || screen.Asleep || screen.Locked {
		return nil
	}
	const folder = "/sdcard/DCIM/Camera"
	var photo bytes.Buffer
	if err := errors.Join(jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 64, 48)), nil), s.files.MakeDirs(folder)); err != nil {
		return err
	}
	now := time.Now()
	return s.files.Write(fmt.Sprintf("%s/IMG_%s%03d.jpg", folder, now.Format("20060102_150405"), now.UnixMilli()%1000), photo.Bytes(), now)
}

// vibrate serves `cmd vibrator`, and `cmd vibrator_manager`, which replaced it in Android 12. It does not wait.
func (s *System) vibrate(service, verb string, present bool) shell.Program {
	return func(ctx context.Context, p *shell.Process) error {
		if !present {
			return noService(p, service)
		}
		operands, known := strings.CutPrefix(strings.Join(p.Args, " "), verb+" ")
		if !known {
			return unknownCommand(p)
		}
		operands, hasAmplitude := strings.CutPrefix(operands, "-a ")
		duration, amplitude, _ := strings.Cut(operands, " ")
		if _, err := strconv.Atoi(duration); err != nil {
			return exception(p, p.Arg(0), fmt.Sprintf("NumberFormatException: For input string: %q", duration))
		}
		if !hasAmplitude {
			amplitude = ""
		}
		return s.handset.Receive(ctx, handset.Input{Kind: handset.KindVibrate, Target: duration, Text: amplitude})
	}
}
