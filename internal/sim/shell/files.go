package shell

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// MaxFileSize also bounds what a pipe or a command substitution can carry.
	MaxFileSize = 64 << 20
	maxDiskSize = 256 << 20
	maxEntries  = 4096
	maxPathSize = 4096
)

// The errors of Files, worded as a phone's C library words them.
//
//nolint:staticcheck // Commands print these verbatim, capitals included.
var (
	errNotFound     = errors.New("No such file or directory")
	errReadOnly     = errors.New("Read-only file system")
	errIsDirectory  = errors.New("Is a directory")
	errNotDirectory = errors.New("Not a directory")
	ErrNoSpace      = errors.New("No space left on device")
	errNameTooLong  = errors.New("File name too long")
)

// File is a file or directory. Its data is never changed in place.
type File struct {
	name     string
	data     []byte
	dir      bool
	modified time.Time
	// content, if set, makes the data each time the file is looked at.
	content func() []byte
}

// Name implements fs.FileInfo.
func (f File) Name() string { return f.name }

// Size implements fs.FileInfo.
func (f File) Size() int64 { return int64(len(f.data)) }

// ModTime implements fs.FileInfo.
func (f File) ModTime() time.Time { return f.modified }

// IsDir implements fs.FileInfo.
func (f File) IsDir() bool { return f.dir }

// Sys implements fs.FileInfo.
func (File) Sys() any { return nil }

// Mode implements fs.FileInfo.
func (f File) Mode() fs.FileMode {
	if f.dir {
		return fs.ModeDir | 0o771
	}
	return 0o666
}

// Files is a phone's storage, held in memory. Relative names start at the root.
type Files struct {
	writable []string

	mu      sync.Mutex
	entries map[string]File
	used    int
}

// NewFiles returns storage that can be changed only below the given directories.
func NewFiles(writable ...string) *Files {
	f := &Files{writable: writable, entries: map[string]File{"/": {name: "/", dir: true}}}
	for _, dir := range writable {
		f.addDirsLocked(dir)
	}
	return f
}

func (f *Files) addDirsLocked(dir string) {
	for ; dir != "/"; dir = path.Dir(dir) {
		f.entries[dir] = File{name: path.Base(dir), dir: true, modified: time.Now()}
	}
}

// Provide adds a file of the system's, such as one in /proc, whose content is
// made each time it is read. It must lie outside the writable directories.
func (f *Files) Provide(name string, content func() []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name = absolute(name)
	f.addDirsLocked(path.Dir(name))
	f.entries[name] = File{name: path.Base(name), modified: time.Now(), content: content}
}

func absolute(name string) string { return path.Join("/", name) }

// Stat describes a file or directory.
func (f *Files) Stat(name string) (File, error) {
	f.mu.Lock()
	file, ok := f.entries[absolute(name)]
	f.mu.Unlock()
	if !ok || name == "" {
		return File{}, errNotFound
	}
	if file.content != nil {
		file.data = file.content()
	}
	return file, nil
}

// Read returns a file's content, which the caller must not change.
func (f *Files) Read(name string) ([]byte, error) {
	file, err := f.Stat(name)
	if file.dir {
		return nil, errIsDirectory
	}
	return file.data, err
}

// List returns a directory's entries by name.
func (f *Files) List(name string) ([]File, error) {
	dir, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	if !dir.dir {
		return nil, errNotDirectory
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var files []File
	for entry, file := range f.entries {
		if entry != "/" && path.Dir(entry) == absolute(name) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.name, b.name) })
	return files, nil
}

// Write creates or replaces a file in an existing directory, and keeps data.
func (f *Files) Write(name string, data []byte, modified time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.putLocked(absolute(name), File{data: data, modified: modified})
}

// MakeDirs creates a directory and any missing parents.
func (f *Files) MakeDirs(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	dir := "/"
	for part := range strings.SplitSeq(absolute(name), "/") {
		dir = path.Join(dir, part)
		if existing, ok := f.entries[dir]; ok {
			if !existing.dir {
				return errNotDirectory
			}
		} else if err := f.putLocked(dir, File{dir: true, modified: time.Now()}); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes a file, or a directory with all that it holds.
func (f *Files) Remove(name string) error {
	if _, err := f.Stat(name); err != nil {
		return err
	}
	name = absolute(name)
	if !f.canChange(name) {
		return errReadOnly
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for entry, file := range f.entries {
		if entry == name || strings.HasPrefix(entry, name+"/") {
			f.used -= len(file.data)
			delete(f.entries, entry)
		}
	}
	return nil
}

func (f *Files) canChange(name string) bool {
	return slices.ContainsFunc(f.writable, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
}

func (f *Files) putLocked(name string, file File) error {
	old, exists := f.entries[name]
	used := f.used - len(old.data) + len(file.data)
	switch {
	case len(name) > maxPathSize:
		return errNameTooLong
	case old.dir:
		return errIsDirectory
	case !f.entries[path.Dir(name)].dir:
		return errNotFound
	case !f.canChange(name):
		return errReadOnly
	case len(file.data) > MaxFileSize, used > maxDiskSize, !exists && len(f.entries) >= maxEntries:
		return ErrNoSpace
	}
	file.name = path.Base(name)
	f.entries[name], f.used = file, used
	return nil
}
