package report

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	manifestName   = ".phonefleet-files"
	manifestHeader = "phonefleet report files, version 1"
)

// A folder lists the files written to it, so that the next report there removes those and no others.
type folder struct {
	root     *os.Root
	reserved atomic.Int64 // bytes of evidence

	mu      sync.Mutex
	written map[string]bool
}

func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &folder{root: root, written: map[string]bool{}}, err
}

// write leaves no file if the content breaks off.
func (f *folder) write(name string, content io.Reader) error {
	file, err := f.root.Create(name)
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.root.MkdirAll(path.Dir(name), 0o755); err == nil {
			file, err = f.root.Create(name)
		}
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = f.root.Remove(name)
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written[name] = true
	return nil
}

// close removes what is left of the earlier report.
func (f *folder) close() error {
	manifest, _ := f.root.ReadFile(manifestName) // Without one, nothing is known to be ours.
	if earlier, ours := strings.CutPrefix(string(manifest), manifestHeader+"\n"); ours {
		for name := range strings.FieldsSeq(earlier) {
			if !f.written[name] && f.root.Remove(name) == nil && path.Dir(name) != "." {
				_ = f.root.Remove(path.Dir(name)) // which fails unless it is empty
			}
		}
	}
	list := manifestHeader + "\n" + strings.Join(slices.Sorted(maps.Keys(f.written)), "\n") + "\n"
	return errors.Join(f.root.WriteFile(manifestName, []byte(list), 0o644), f.root.Close())
}

// replaceFile never lets a reader see half a file.
func replaceFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is a directory or a device, not a file")
	}
	draft := filepath.Join(filepath.Dir(name), ".phonefleet-"+rand.Text())
	err := os.WriteFile(draft, content, 0o644)
	if err == nil {
		err = os.Rename(draft, name)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// slug names a file after any texts, safely on every file system and in every URL. The digest tells apart those that read alike.
func slug(texts ...string) string {
	const longest = 48
	words := strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	readable := strings.Join(words, "-")
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.TrimSuffix(readable[:min(longest, len(readable))], "-"), digest[:6]), "-")
}

// artifactPath gives an ending that no browser runs, whatever the artifact is called.
func artifactPath(taskID string, artifact task.Artifact) string {
	ending := strings.ToLower(path.Ext(artifact.Name))
	if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp", ".mp4", ".webm", ".json"}, ending) {
		ending = ".txt"
	}
	return path.Join(slug(taskID), slug(artifact.Name)+ending)
}
