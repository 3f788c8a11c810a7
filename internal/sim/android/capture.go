package android

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	mainDisplay  = "4619827259835644672"
	coverDisplay = "4619827551948147201"

	maxRecordingSeconds = 180

	themeStackTrace = `java.io.FileNotFoundException: /data/system/theme_config/theme_compatibility.xml: open failed: ENOENT (No such file or directory)
	at libcore.io.IoBridge.open(IoBridge.java:574)
	at java.io.FileInputStream.<init>(FileInputStream.java:160)
	at miui.content.res.ThemeCompatibilityLoader.getVersion(ThemeCompatibilityLoader.java:108)
Caused by: android.system.ErrnoException: open failed: ENOENT (No such file or directory)
	at libcore.io.Linux.open(Native Method)
	... 3 more`
	illegalCharacter = `java.lang.IllegalArgumentException: Illegal character (d83d)
	at org.kxml2.io.KXmlSerializer.reportInvalidCharacter(KXmlSerializer.java:144)
	at com.android.uiautomator.core.AccessibilityNodeInfoDumper.dumpNodeRec(AccessibilityNodeInfoDumper.java:102)`
	alreadyRegistered = `java.lang.IllegalStateException: UiAutomationService android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5e1f0a2already registered!
	at android.app.UiAutomationConnection.registerUiTestAutomationServiceLocked(UiAutomationConnection.java:576)`
	displayWarning = `[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first display found, however this default is not guaranteed to be consistent across captures.
A display id should be specified.
See "dumpsys SurfaceFlinger --display-id" for valid display IDs.
`
)

var beyondBasicPlane = regexp.MustCompile(`[\x{10000}-\x{10FFFF}]`)

// uiautomator exits 0 even when it fails to dump, as the real tool does.
func (s *System) uiautomator(ctx context.Context, p *shell.Process) error {
	o := parseOptions(p.Args)
	if o.operand(0) != "dump" {
		return p.Fail(0, "Usage: uiautomator <subcommand> [options]")
	}
	file := "/sdcard/window_dump.xml"
	if len(o.operands) > 1 {
		file = o.operand(1)
	}
	if s.Strikes(faultThemeStackTrace) {
		_ = p.Fail(0, themeStackTrace)
	}
	// Android admits one automation client at a time, and kills a second.
	if s.Strikes(faultAutomationTaken) || s.runningServer() != nil || !s.dumping.CompareAndSwap(false, true) {
		// The report has no Process line, because the tool is not an app.
		s.handset.WriteLog("E", runtimeTag, fmt.Sprintf("FATAL EXCEPTION: main\nPID: %d\n%s", p.PID, alreadyRegistered))
		return killed(p)
	}
	xml, err := s.awaitDump(ctx, p)
	s.dumping.Store(false)
	if xml == "" {
		return err
	}
	// The real tool only logs a file that it cannot write, and claims success.
	if w, err := p.Create(file); err == nil {
		_, _ = io.WriteString(w, xml)
	}
	p.Printf("UI hierchary dumped to: %s\n", file)
	return nil
}

// awaitDump returns no XML if it has reported a failure.
func (s *System) awaitDump(ctx context.Context, p *shell.Process) (string, error) {
	if s.neverIdle() {
		if err := handset.Wait(ctx, s.latency.NeverIdle); err != nil {
			return "", err
		}
		return "", p.Fail(0, "ERROR: could not get idle state.")
	}
	if err := handset.Wait(ctx, s.latency.Dump); err != nil {
		return "", err
	}
	screen := s.handset.Screen()
	switch {
	case screen.Asleep || !s.booted() || s.Strikes(faultNullRoot):
		return "", p.Fail(0, "ERROR: null root node returned by UiTestAutomationBridge.")
	case s.Strikes(faultEmojiBreaksDump):
		return "", p.Fail(1, illegalCharacter)
	}
	return s.served(stockXML(activeWindow(screen, s.api), s.api)), nil
}

func (s *System) neverIdle() bool {
	if s.Strikes(faultNeverIdle) {
		return true
	}
	screen := s.handset.Screen()
	return screen.Animating() && screen.Dialog == nil && s.handset.RawDump() == nil
}

// served is a dump as it leaves the phone: replaced by a raw one, or damaged.
func (s *System) served(xml string) string {
	if raw := s.handset.RawDump(); raw != nil {
		xml = string(raw)
	}
	if s.Strikes(faultEmojiAsDots) {
		xml = beyondBasicPlane.ReplaceAllString(xml, "..")
	}
	if s.Strikes(faultDumpCutShort) {
		xml = xml[:(len(xml)+1)/2]
	}
	return xml
}

// screenshot waits out a latency and returns a PNG, which is black if dark is set.
func (s *System) screenshot(ctx context.Context, latency time.Duration, dark bool) ([]byte, error) {
	if err := handset.Wait(ctx, latency); err != nil {
		return nil, err
	}
	screen := s.handset.Screen()
	if dark || s.Strikes(faultSecureScreen) {
		screen = handset.Screen{Spec: screen.Spec, Asleep: true}
	}
	var image bytes.Buffer
	err := screen.WritePNG(&image)
	return image.Bytes(), err
}

func (s *System) screencap(ctx context.Context, p *shell.Process) error {
	o, file := parseOptions(p.Args, "-d"), "/dev/stdout"
	if len(o.operands) > 0 {
		file = o.operand(0)
	}
	display, foldable := o.value("-d"), s.Staged(faultTwoDisplays)
	switch {
	case !o.has("-p") && !strings.HasSuffix(file, ".png"):
		return p.Fail(1, "screencap: raw frames are not simulated; use -p")
	case display == "" && foldable:
		p.Printf(displayWarning)
		display = coverDisplay
	case display != "" && display != mainDisplay && (!foldable || display != coverDisplay):
		return p.Fail(1, "Display Id '%s' is not valid.", display)
	}
	image, err := s.screenshot(ctx, s.latency.Screenshot, display == coverDisplay)
	if err != nil {
		return err
	}
	w, err := p.Create(file)
	if err == nil {
		_, err = w.Write(image)
	}
	if err != nil {
		return p.Fail(1, "Error opening file: %s (%v)", file, err)
	}
	return nil
}

// screenrecord finishes its file on an interrupt, a hang-up or its time limit.
// Any other signal leaves the file without its index, and so unplayable.
func (s *System) screenrecord(ctx context.Context, p *shell.Process) error {
	o, seconds := parseOptions(p.Args, "--time-limit", "--size", "--bit-rate", "--display-id"), maxRecordingSeconds
	if o.has("--time-limit") {
		seconds, _ = strconv.Atoi(o.value("--time-limit"))
	}
	switch {
	case seconds < 1 || seconds > maxRecordingSeconds:
		return p.Fail(2, "Time limit %ds outside acceptable range [1,%d]", seconds, maxRecordingSeconds)
	case len(o.operands) != 1:
		return p.Fail(2, "Must specify output file (see --help).")
	}
	file, started := o.operand(0), time.Now()
	if err := p.Files.Write(file, movieData(), started); err != nil {
		return p.Fail(1, "Unable to open '%s': %v", file, err)
	}
	cut := handset.Wait(ctx, time.Duration(seconds)*time.Second)
	signal := shell.SignalHangUp
	signalled := errors.As(context.Cause(ctx), &signal)
	if signal != shell.SignalHangUp && signal != shell.SignalInterrupt {
		return cut
	}
	// A file that was removed meanwhile stays gone.
	if _, err := p.Files.Stat(file); err == nil {
		if err := p.Files.Write(file, append(movieData(), movieIndex(time.Since(started))...), time.Now()); err != nil {
			return p.Fail(1, "Failed writing data to muxer: %v", err)
		}
	}
	if signalled {
		return nil
	}
	return cut
}
