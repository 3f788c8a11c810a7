package harmony

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// uitestRun is one uitest command's hold on the accessibility service.
type uitestRun struct {
	ended  chan struct{}
	killed bool
}

func (s *System) uitest(ctx context.Context, p *shell.Process) error {
	command, known := map[string]shell.Program{
		"dumpLayout": s.dumpLayout, "uiInput": s.uiInput, "screenCap": s.screenCap,
		"--version": func(_ context.Context, p *shell.Process) error { return report(p, "5.0.1.2") },
	}[p.Arg(0)]
	if essential := p.Arg(0) == "dumpLayout" || p.Arg(0) == "uiInput"; !known || !essential && s.Strikes(faultMinimal) {
		return p.Fail(1, "Illegal argument: %s\nusage: uitest <command> [options]", p.Arg(0))
	}
	run := &uitestRun{ended: make(chan struct{})}
	if s.Strikes(faultStalls) || !s.claimUITest(ctx, run) {
		<-ctx.Done()
		return ctx.Err()
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.uitestRun, run.killed = nil, ctx.Err() != nil
		close(run.ended)
	}()
	p.Args = p.Args[1:]
	return command(ctx, p)
}

// claimUITest fails if the command overlaps another. One whose client has hung
// up does not count, however late the phone learns of that.
func (s *System) claimUITest(ctx context.Context, run *uitestRun) bool {
	for {
		s.mu.Lock()
		other := s.uitestRun
		if other == nil {
			s.uitestRun = run
		}
		s.mu.Unlock()
		if other == nil {
			return true
		}
		select {
		case <-other.ended:
			if !other.killed {
				return false
			}
		case <-ctx.Done():
			return false
		}
	}
}

func outputName(p *shell.Process, flag, pattern string) string {
	if name := option(p.Args, flag); name != "" {
		return name
	}
	return path.Join(tempDir, fmt.Sprintf(pattern, time.Now().UnixMicro()))
}

func (s *System) dumpLayout(ctx context.Context, p *shell.Process) error {
	name := outputName(p, "-p", "layout_%d.json")
	file, err := p.Create(name)
	if err != nil {
		return p.Fail(1, "DumpLayout failed:Error path:%s%v", name, err)
	}
	if err := handset.Wait(ctx, s.spec.Latency.Dump); err != nil {
		return err
	}
	screen := s.handset.Screen()
	if s.Strikes(faultUINotReady) || s.starting() || screen.Asleep {
		return p.Fail(1, "DumpLayout failed:Get window nodes failed")
	}
	dump := s.handset.RawDump()
	if dump == nil {
		windows := s.windows(screen)
		if bundle := option(p.Args, "-b"); bundle != "" {
			windows = slices.DeleteFunc(windows, func(w window) bool { return w.bundle != bundle })
		}
		dump = encodeLayout(screen.Bounds(), windows, slices.Contains(p.Args, "-i") || s.Strikes(faultArrayDump))
	}
	if _, err := file.Write(dump); err != nil {
		return p.Fail(1, "DumpLayout failed:%v", err)
	}
	return report(p, "DumpLayout saved to:"+name)
}

func (s *System) capture(ctx context.Context) ([]byte, error) {
	if err := handset.Wait(ctx, s.spec.Latency.Screenshot); err != nil {
		return nil, err
	}
	var picture bytes.Buffer
	err := s.frame().WritePNG(&picture)
	return picture.Bytes(), err
}

func (s *System) screenCap(ctx context.Context, p *shell.Process) error {
	picture, err := s.capture(ctx)
	if err != nil {
		return err
	}
	name := outputName(p, "-p", "screenCap_%d.png")
	if err := p.Files.Write(name, picture, time.Now()); err != nil {
		return p.Fail(1, "ScreenCap failed: %v", err)
	}
	return report(p, "ScreenCap saved to "+name)
}

func (s *System) snapshotDisplay(ctx context.Context, p *shell.Process) error {
	name := outputName(p, "-f", "snapshot_%d.jpeg")
	switch {
	case !strings.HasPrefix(path.Clean(name), tempDir+"/"):
		return p.Fail(255, "error: fileName %s invalid, realpath must dump at dir: %s", name, tempDir)
	case path.Ext(name) != ".jpeg":
		return p.Fail(255, "error: fileName %s invalid, suffix must be .jpeg", name)
	}
	picture, err := s.capture(ctx)
	if err == nil {
		picture, err = toJPEG(picture)
	}
	if err != nil {
		return err
	}
	size := fmt.Sprintf("width: %d, height: %d", s.spec.Width, s.spec.Height)
	p.Printf("process: display 0, file type: jpeg, %s\n\n", size)
	if err := p.Files.Write(name, picture, time.Now()); err != nil {
		return p.Fail(255, "error: snapshot display 0, write to %s as jpeg failed!", name)
	}
	return report(p, "success: snapshot display 0 , write to "+name+" as jpeg, "+size)
}

// toJPEG converts the palette once, since the encoder would do so for each pixel.
func toJPEG(encoded []byte) ([]byte, error) {
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if indexed, ok := picture.(*image.Paletted); ok {
		var shades [256]color.YCbCr
		for i, shade := range indexed.Palette {
			shades[i], _ = color.YCbCrModel.Convert(shade).(color.YCbCr)
		}
		planes := image.NewYCbCr(indexed.Rect, image.YCbCrSubsampleRatio444)
		for i, index := range indexed.Pix {
			planes.Y[i], planes.Cb[i], planes.Cr[i] = shades[index].Y, shades[index].Cb, shades[index].Cr
		}
		picture = planes
	}
	var out bytes.Buffer
	err = jpeg.Encode(&out, picture, nil)
	return out.Bytes(), err
}
