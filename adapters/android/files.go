package android

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	scratchPrefix = "/data/local/tmp/phonefleet-"
	maxFile       = 2 << 30
)

var notRemoved = rejection{
	regexp.MustCompile(`(?m)^rm\b.*(?:Permission denied|Read-only|[Ii]s a directory|not permitted)`),
	fmt.Errorf("%w: the path is a directory or is protected: name a file under /sdcard or /data/local/tmp", adapters.ErrUnsupported),
}

// scratchPath names a file on the phone that has never existed.
func scratchPath(extension string) string {
	return scratchPrefix + strings.ToLower(rand.Text()) + extension
}

func (d *device) discard(ctx context.Context, path string) {
	d.tidy(ctx, adb.Cmd("rm", "-f", path))
}

func checkPath(path string) error {
	if !strings.HasPrefix(path, "/") || strings.HasSuffix(path, "/") || strings.ContainsRune(path, 0) {
		return fmt.Errorf("%w: %q is not the full path of a file on the phone, such as /sdcard/Download/a.pdf", adapters.ErrUnsupported, path)
	}
	return nil
}

// ReadFile implements adapters.FileReader.
func (d *device) ReadFile(ctx context.Context, path string, into io.Writer) error {
	if err := checkPath(path); err != nil {
		return err
	}
	if err := d.transport.Pull(ctx, path, into, maxFile); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (p *performance) push(ctx context.Context, sources []string, path string) error {
	if len(sources) != 1 {
		return fmt.Errorf("%w: a push takes one file, not %d", adapters.ErrUnsupported, len(sources))
	}
	if err := checkPath(path); err != nil {
		return err
	}
	file, err := openHostFile(sources[0])
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	result, err := p.transport.Push(ctx, file, path)
	p.mayHaveChanged = result.Sent
	return err
}

func (p *performance) remove(ctx context.Context, path string) error {
	if err := checkPath(path); err != nil {
		return err
	}
	return p.changeQuietly(ctx, adb.Cmd("rm", "-f", path), notRemoved)
}

type hostFile struct {
	*os.File
	size int64
}

func openHostFile(path string) (hostFile, error) {
	// Opening a pipe would block, so the kind of file is checked first.
	info, err := os.Stat(path)
	if err != nil {
		return hostFile{}, fmt.Errorf("%w: correct the path on the host", err)
	}
	if !info.Mode().IsRegular() {
		return hostFile{}, fmt.Errorf("%w: %s is not a file", adapters.ErrUnsupported, path)
	}
	file, err := os.Open(path)
	return hostFile{file, info.Size()}, err
}
