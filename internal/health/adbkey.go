package health

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
)

// An ADBKey describes, and does not hold, the key that an adb server of the host's own user shows to phones.
type ADBKey struct {
	Path string `json:"path"`
	// Made is zero if there is no such file.
	Made time.Time `json:"made,omitzero"`
	// Problem says why the file cannot be used.
	Problem string `json:"problem,omitempty"`
}

func findADBKey() ADBKey {
	home, err := os.UserHomeDir()
	if err != nil {
		return ADBKey{Path: "~/.android/adbkey", Problem: err.Error()}
	}
	key := ADBKey{Path: filepath.Join(home, ".android", "adbkey")}
	file, err := os.Open(key.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return key
	} else if err != nil {
		key.Problem = errors.Unwrap(err).Error()
		return key
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil {
		if key.Made = info.ModTime().UTC(); info.Size() == 0 {
			key.Problem = "it is empty"
		}
	}
	return key
}

// AskADBKey asks a host about its adb key.
func AskADBKey(ctx context.Context, conn *nats.Conn, host string) (ADBKey, error) {
	return askHost[ADBKey](ctx, conn, keyKind, host, none{})
}
