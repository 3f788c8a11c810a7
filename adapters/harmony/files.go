package harmony

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// checkPath also keeps a path from being read as an option.
func checkPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return fmt.Errorf("%w: %q is not a full path on the phone: write it like /data/local/tmp/file", adapters.ErrUnsupported, path)
	}
	return nil
}

// ReadFile implements adapters.FileReader. It does not use cat, whose output has no end mark.
func (d *device) ReadFile(ctx context.Context, path string, into io.Writer) error {
	if err := checkPath(path); err != nil {
		return err
	}
	return d.target.Receive(ctx, path, into, hdc.MaxFile)
}

func (p *performance) push(ctx context.Context, files []string, path string) error {
	if len(files) != 1 {
		return fmt.Errorf("%w: a push takes one file, not %d", adapters.ErrUnsupported, len(files))
	}
	if err := checkPath(path); err != nil {
		return err
	}
	return p.account(p.target.Send(ctx, files[0], path))
}

func (p *performance) remove(ctx context.Context, path string) error {
	if err := checkPath(path); err != nil {
		return err
	}
	output, err := p.change(ctx, hdc.Cmd("rm -f", path), 0)
	if err != nil {
		return err
	}
	// rm has no success text, so only the effect tells.
	listing, err := p.ask(ctx, hdc.Cmd("ls", path))
	if err == nil && !strings.Contains(listing, "No such file") && (strings.Contains(output, "rm:") || strings.HasPrefix(listing, path)) {
		return fmt.Errorf("%s is still there, and rm printed %s: hdc may write only to some folders, such as /data/local/tmp", path, excerpt(output))
	}
	return err
}
