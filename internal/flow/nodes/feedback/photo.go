package feedback

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var capturePhoto = flow.Type{
	Name: "ACTION_CAPTURE_PHOTO", Category: category, Dangerous: flow.Always,
	Summary: "Takes a photo.",
	Params:  []flow.Param{{Name: "path", Doc: "Where to copy it, under the rules of the file nodes. Without it, the result is the camera's own file."}},
	Result:  flow.Output{Name: "photo_path", Kind: flow.StringKind, Doc: "The file's path."}, KeepsResult: true,
	Success: "photo_success", Error: "photo_error",
	Android: flow.Standing{Level: flow.Nearest,
		Note: "Opens the camera app, presses the camera key, and goes back. It succeeds only if a new JPEG appears in `DCIM/Camera` within 10 s, and that stays in the gallery."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS keeps the camera's photos from the shell."},
	Run:       runPhoto,
}

const (
	cameraFolder = "/sdcard/DCIM/Camera"
	// warmUp is how long a camera app ignores its key after opening.
	warmUp       = 2 * time.Second
	shutterLimit = 10 * time.Second
)

// photoName leaves out hidden files, which is what a photo is until it is fully written.
var photoName = regexp.MustCompile(`(?i)^[^.].*\.jpe?g$`)

func runPhoto(ctx context.Context, v *flow.Visit) error {
	if tool.OnHarmony(v) {
		return tool.Unavailable(v)
	}
	copyTo := strings.TrimSpace(v.Text("path"))
	_, err := v.Act(ctx, "open", func() (*flow.Move, error) {
		if copyTo != "" {
			if _, err := find(ctx, v, copyTo, phonefiles.Write); err != nil {
				return nil, err
			}
		}
		v.Note("before", newestPhoto(ctx, v))
		return tool.Start("Open the camera", "android.media.action.STILL_IMAGE_CAMERA", "-W").Move(), nil
	})
	if err != nil {
		return v.Report(err)
	}
	if tool.Waiting(v, "warm-up", warmUp) {
		return v.Again(warmUp)
	}
	shutter := tool.Key(v, "Press the camera key", "27")
	shutter.Outside = true
	err = shutter.Send(ctx, v, "shoot")
	newest := newestPhoto(ctx, v)
	if err == nil && (newest == "" || newest == v.Recall("before")) {
		if tool.Waiting(v, "shutter", shutterLimit) {
			return v.Again(tool.PollPause)
		}
		err = fmt.Errorf("no photo appeared in %s: open the camera by hand once, answer its questions and choose JPEG", cameraFolder)
	}
	if err := tool.Key(v, "Leave the camera", "4").Send(ctx, v, "leave"); err != nil {
		v.Warn("the camera may still be open: %v", err)
	}
	if err != nil {
		return v.Report(err)
	}
	return v.Report(keepPhoto(ctx, v, path.Join(cameraFolder, newest), copyTo))
}

// newestPhoto is empty if there is none, as before a phone's first photo.
func newestPhoto(ctx context.Context, v *flow.Visit) string {
	listing, _ := v.Query(ctx, "ls -t "+cameraFolder) // A lost phone has halted the run.
	for name := range strings.Lines(listing.Stdout) {
		if name = strings.TrimSpace(name); photoName.MatchString(name) {
			return name
		}
	}
	return ""
}

func keepPhoto(ctx context.Context, v *flow.Visit, photo, copyTo string) error {
	if copyTo == "" {
		v.SetResult(flow.String(photo))
		return nil
	}
	copied, err := v.Act(ctx, "copy", func() (*flow.Move, error) {
		from, err := find(ctx, v, photo, phonefiles.Read)
		if err != nil {
			return nil, err
		}
		to, err := find(ctx, v, copyTo, phonefiles.Write)
		return writing(v, "Copy the photo to", to, func(ctx context.Context, disk *phonefiles.Disk) error { return disk.Copy(ctx, from, to) }), err
	})
	if err != nil {
		return fmt.Errorf("the photo is at %s, but was not copied: %w", photo, err)
	}
	v.SetResult(flow.String(copied))
	return nil
}
