// Package storage holds the nodes that work on a phone's files, and on what the fleet keeps between runs.
package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"os"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
)

const category = "Files and storage"

// Types describes them.
var Types = []flow.Type{fileType, sqliteType, zipType, cryptoType, workspaceType, clipboardType}

func onAndroid(how string) flow.Standing {
	return flow.Standing{Note: how + " Paths lie under /sdcard or /storage, and not in Android/data or Android/obb."}
}

var onHarmony = flow.Standing{Note: "The same, with the hdc program. Paths lie under /data/local/tmp or /storage/media/100/local/files/Docs."}

// read lends the phone's storage for something that changes nothing.
func read[T any](ctx context.Context, v *flow.Visit, do func(context.Context, *phonefiles.Disk) (T, error)) (result T, err error) {
	err = v.Read(ctx, func(device adapters.Device) error {
		result, err = do(ctx, &phonefiles.Disk{Device: device, Platform: v.Environment().Platform})
		return err
	})
	return result, err
}

// change lends it for the node's one move, whose result is journalled as JSON.
func change[T any](ctx context.Context, v *flow.Visit, summary string, do func(context.Context, *phonefiles.Disk) (T, error)) (T, error) {
	return once(ctx, v, summary, true, func(ctx context.Context, device adapters.Device) (T, error) {
		disk := &phonefiles.Disk{Device: device, Platform: v.Environment().Platform}
		result, err := do(ctx, disk)
		return result, disk.Account(err)
	})
}

func once[T any](ctx context.Context, v *flow.Visit, summary string, outside bool, do func(context.Context, adapters.Device) (T, error)) (result T, err error) {
	output, err := v.Act(ctx, "change", func() (*flow.Move, error) {
		return &flow.Move{Summary: summary, Outside: outside, Do: func(ctx context.Context, device adapters.Device) (string, error) {
			made, err := do(ctx, device)
			if err != nil {
				return "", err
			}
			encoded, err := json.Marshal(made)
			return string(encoded), err
		}}, nil
	})
	if err == nil {
		err = json.Unmarshal([]byte(output), &result)
	}
	return result, err
}

func pullBytes(ctx context.Context, disk *phonefiles.Disk, name string, limit int64) ([]byte, error) {
	var content bytes.Buffer
	file, err := disk.FindFile(ctx, name)
	if err == nil {
		err = disk.Pull(ctx, file, &content, limit)
	}
	return content.Bytes(), err
}

// carrier makes a private file on the host, for bytes on their way from or to a phone.
func carrier() (file *os.File, discard func(), err error) {
	file, err = os.CreateTemp("", "phonefleet-flow-")
	return file, func() { _, _ = file.Close(), os.Remove(file.Name()) }, err
}
