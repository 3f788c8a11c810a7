// Package buildcache keeps the files that a host installs on its disk, so that each is fetched once.
package buildcache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

const partial = ".part"

// ErrDamaged means that what was fetched does not have its digest.
var ErrDamaged = errors.New("the fetched file does not have its SHA-256 digest")

// A Cache is safe for concurrent use. Its folder must be its own.
type Cache struct {
	Dir string
	// MaxBytes is exceeded only by files that are in use.
	MaxBytes int64
	Fetch    func(ctx context.Context, digest, path string) error

	mu   sync.Mutex
	used map[string]*use // by file name
}

type use struct {
	users int
	// turn is held to check or fetch the file, and guards sound.
	turn  chan struct{}
	sound bool
}

// Get returns the paths of a package's files, which stay until release is called.
func (c *Cache) Get(ctx context.Context, app task.Package) (paths []string, release func(), err error) {
	release = func() { c.release(paths) }
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	for _, file := range app.Files {
		path := filepath.Join(c.Dir, filepath.Base(file.SHA256+file.Extension()))
		paths = append(paths, path)
		if err := c.provide(ctx, c.hold(filepath.Base(path)), file.SHA256, path); err != nil {
			release()
			return nil, nil, err
		}
	}
	return paths, release, nil
}

func (c *Cache) hold(name string) *use {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == nil {
		c.used = map[string]*use{}
	}
	if c.used[name] == nil {
		c.used[name] = &use{turn: make(chan struct{}, 1)}
	}
	c.used[name].users++
	return c.used[name]
}

// provide checks a file once for all who use it at the same time.
func (c *Cache) provide(ctx context.Context, u *use, digest, path string) error {
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if u.sound = u.sound || hasDigest(path, digest); u.sound {
		return os.Chtimes(path, time.Time{}, time.Now())
	}
	defer func() { _ = os.Remove(path + partial) }()
	if err := c.Fetch(ctx, digest, path+partial); err != nil {
		return err
	}
	if !hasDigest(path+partial, digest) {
		return ErrDamaged
	}
	err := os.Rename(path+partial, path)
	u.sound = err == nil
	return err
}

func hasDigest(path, digest string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == digest
}

// release also removes the files that were used longest ago, until the rest fit.
func (c *Cache) release(paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range paths {
		name := filepath.Base(path)
		if c.used[name].users--; c.used[name].users == 0 {
			delete(c.used, name)
		}
	}
	entries, _ := os.ReadDir(c.Dir) // the next release tries again
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > c.MaxBytes && c.used[strings.TrimSuffix(file.Name(), partial)] == nil {
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
}
