package android

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// uiautomator exits 0 even when it fails to dump, as the real tool does.
func (s *System) uiautomator(_ context.Context, p *shell.Process) error {
	if p.Arg(0) != "dump" {
		return p.Fail(0, "Usage: uiautomator <subcommand> [options]")
	}
	file := "/sdcard/window_dump.xml"
	for _, arg := range p.Args[1:] {
		if !strings.HasPrefix(arg, "-") {
			file = arg
		}
	}
	// Android admits one automation client at a time, and kills a second.
	if !s.dumping.CompareAndSwap(false, true) {
		return p.Fail(137, "Killed")
	}
	screen := s.handset.Screen()
	xml := dump(screen)
	s.dumping.Store(false)
	if screen.Asleep {
		return p.Fail(0, "ERROR: null root node returned by UiTestAutomationBridge.")
	}
	// The real tool only logs a file that it cannot write, and claims success.
	if w, err := p.Create(file); err == nil {
		_, _ = io.WriteString(w, xml)
	}
	p.Printf("UI hierchary dumped to: %s\n", file) //nolint:misspell // Android's own spelling.
	return nil
}

func (s *System) screencap(_ context.Context, p *shell.Process) error {
	file, asPNG := "/dev/stdout", false
	for i := 0; i < len(p.Args); i++ {
		switch arg := p.Args[i]; arg {
		case "-p":
			asPNG = true
		case "-d":
			i++
		default:
			file = arg
		}
	}
	if !asPNG && !strings.HasSuffix(file, ".png") {
		return p.Fail(1, "screencap: raw frames are not simulated; use -p")
	}
	w, err := p.Create(file)
	if err != nil {
		return p.Fail(1, "Error opening file: %s (%v)", file, err)
	}
	var image bytes.Buffer
	if err = s.handset.Screen().WritePNG(&image); err == nil {
		_, err = image.WriteTo(w)
	}
	if err != nil {
		return p.Fail(1, "Failed to write PNG: %v", err)
	}
	return nil
}
