package taskfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A source is where files are read from.
type source interface {
	open(path string) (io.ReadCloser, error)
	// glob returns the slash paths, from base, of the files that fit.
	glob(base, pattern string) ([]string, error)
}

type disk struct{}

func (disk) open(path string) (io.ReadCloser, error) { return os.Open(path) }

func (disk) glob(base, pattern string) ([]string, error) {
	return doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
}

// Uploads are files that were sent to the server, by their clean slash paths.
type Uploads map[string][]byte

// LoadSuite is LoadSuite for one of the uploads. Whatever that names, nothing is read from this machine's disk.
func (u Uploads) LoadSuite(path string) (Suite, error) {
	files := newLoader()
	files.from = u
	return files.suite([]string{path})
}

func (u Uploads) open(path string) (io.ReadCloser, error) {
	content, sent := u[filepath.ToSlash(filepath.Clean(path))]
	if !sent {
		return nil, notSent(path)
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (u Uploads) glob(base, pattern string) (found []string, _ error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, doublestar.ErrBadPattern
	}
	for path := range u {
		name, err := filepath.Rel(base, filepath.FromSlash(path))
		if name = filepath.ToSlash(name); err == nil && !strings.HasPrefix(name, "../") && doublestar.MatchUnvalidated(pattern, name) {
			found = append(found, name)
		}
	}
	return found, nil
}

type notSent string

func (path notSent) Error() string {
	return fmt.Sprintf("%.200s was not sent, so send its folder too", string(path))
}

func (notSent) Unwrap() error { return fs.ErrNotExist }

func exists(from source, path string) bool {
	file, err := from.open(path)
	return err == nil && file.Close() == nil
}
