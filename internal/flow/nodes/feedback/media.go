package feedback

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var playMedia = flow.Type{
	Name: "ACTION_PLAY_MEDIA", Category: category,
	Summary: "Plays a file that is on the phone.",
	Params: []flow.Param{
		{Name: "path", Required: true, Doc: "The file, under the rules of the file nodes."},
		{Name: "loop", Kind: flow.BoolParam, Default: "false", Doc: "No effect."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "5000", Doc: "How long to wait for sound to start, up to 5 s."},
	},
	Outputs: []flow.Output{
		{Name: "play_completed", Kind: flow.BoolKind, Doc: "Always false: the player does not tell."},
		{Name: "play_duration_ms", Kind: flow.IntKind, Doc: "Always 0."},
	},
	Result:  flow.Output{Kind: flow.BoolKind, Doc: "True once it has started."},
	Success: "play_success", Error: "play_error",
	Android: flow.Standing{Level: flow.Nearest,
		Note: "A VIEW intent to an installed player, which takes the screen. It succeeds once `dumpsys audio` shows media playing, and does not wait for the end."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS does not let an app open a file of the shell's."},
	Run:       runPlay,
}

var videoTypes = map[string]string{".mp4": "video/*", ".mkv": "video/*", ".webm": "video/*", ".3gp": "video/*", ".mov": "video/*"}

func runPlay(ctx context.Context, v *flow.Visit) error {
	v.Set("play_completed", flow.Bool(false))
	v.Set("play_duration_ms", flow.Int(0))
	if tool.OnHarmony(v) {
		return tool.Unavailable(v)
	}
	_, err := v.Act(ctx, "play", func() (*flow.Move, error) {
		entry, err := find(ctx, v, strings.TrimSpace(v.Text("path")), phonefiles.Read)
		if err != nil {
			return nil, err
		}
		if isPlaying(ctx, v) {
			v.Note("overlap", "yes")
		}
		file := entry.Path
		link, mediaType := url.URL{Scheme: "file", Path: file}, cmp.Or(videoTypes[strings.ToLower(path.Ext(file))], "audio/*")
		return tool.Start("Play "+file, "android.intent.action.VIEW", "-d", link.String(), "-t", mediaType).Move(), nil
	})
	if err != nil {
		return v.Report(err)
	}
	if isPlaying(ctx, v) {
		if v.Recall("overlap") != "" {
			v.Warn("media was playing already, so the sound may not be this file's: stop it first with ACTION_MEDIA_CONTROL")
		}
		v.SetResult(flow.Bool(true))
		return v.Report(nil)
	}
	if tool.Waiting(v, "sound", min(max(v.Millis("timeout_ms"), time.Second), 5*time.Second)) {
		return v.Again(tool.PollPause)
	}
	return v.Report(errors.New("the file was handed to a player, but the phone reports no sound: choose a default player for it"))
}

func isPlaying(ctx context.Context, v *flow.Visit) bool {
	_, err := tool.Read(ctx, v, tool.MediaPlaying, "dumpsys", "audio")
	return err == nil
}

var (
	noRecorder  = flow.Standing{Level: flow.Unavailable, Note: "Only an app can use the microphone."}
	noWallpaper = flow.Standing{Level: flow.Unavailable, Note: "Only an app can set the wallpaper, and each maker's picker takes different taps."}
)

var recordAudio = flow.Type{
	Name: "ACTION_RECORD_AUDIO", Category: category, Dangerous: flow.Always, Android: noRecorder, HarmonyOS: noRecorder,
	Summary: "Records from the microphone, which the host cannot do.",
	Params: []flow.Param{
		{Name: "duration", Kind: flow.NumberParam, Default: "10000", Doc: "500 to 60,000 ms."},
		{Name: "path", Doc: "The `.m4a` file."},
	},
	Result: flow.Output{Name: "record_path", Kind: flow.StringKind, Doc: "Never written."}, KeepsResult: true,
	Success: "record_success", Error: "record_error",
	Run: unavailable,
}

var setWallpaper = flow.Type{
	Name: "ACTION_SET_WALLPAPER", Category: category, Dangerous: flow.Always, Android: noWallpaper, HarmonyOS: noWallpaper,
	Summary: "Sets the wallpaper, which the host cannot do.",
	Params:  []flow.Param{{Name: "path", Required: true, Doc: "The image."}},
	Success: "wallpaper_success", Error: "wallpaper_error",
	Run: unavailable,
}

func unavailable(_ context.Context, v *flow.Visit) error { return tool.Unavailable(v) }
