package android

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const camera = "android.permission.CAMERA"

func (b bench) has(app string) bool { return slices.Contains(b.phone.State().Installed, app) }

func (b bench) wantNoScratchFiles() {
	b.Helper()
	if listing, err := b.device.(*device).ask(b.Context(), adb.Cmd("ls", "/data/local/tmp")); err != nil || strings.Contains(listing, "phonefleet") {
		b.Errorf("left on the phone: %q, %v", listing, err)
	}
}

func TestAppsAreInstalledWholeOrInSplitsAndRemoved(t *testing.T) {
	onBothServers(t, func(b bench) {
		apk := apkOf(b, extraApp)
		for _, files := range [][]string{{apk}, {apk, apk}} {
			b.perform(installing(files...))
			if !b.has(extraApp) {
				b.Errorf("not installed from %d files", len(files))
			}
			b.perform(on(adapters.Uninstall, extraApp))
			if b.has(extraApp) {
				b.Error("still installed")
			}
		}
		corrupt := fileOf(b, []byte("not a zip"))
		for _, files := range [][]string{{corrupt}, {corrupt, corrupt}} {
			wantError(b, b.device.Perform(b.Context(), installing(files...)), "INSTALL_", adapters.ErrNotPerformed, adapters.ErrUnsupported)
		}
		for _, kind := range []adapters.ActionKind{adapters.Uninstall, adapters.ClearData} {
			wantError(b, b.device.Perform(b.Context(), on(kind, extraApp)), "no such app", adapters.ErrNotPerformed)
		}
		b.wantNoScratchFiles()
	})
}

func TestAppsAreStoppedClearedAndGrantedPermissions(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	b.openNote()
	b.perform(b.tapOn(adapters.RoleButton, "Save"))
	b.perform(on(adapters.StopApp, notesApp))
	if state := b.phone.State(); slices.Contains(state.Running, notesApp) || len(state.Notes) != 1 {
		t.Errorf("after a stop: %+v", state)
	}
	b.perform(on(adapters.ClearData, notesApp))
	if notes := b.phone.State().Notes; len(notes) != 0 {
		t.Errorf("after clearing: %+v", notes)
	}
	for _, kind := range []adapters.ActionKind{adapters.Grant, adapters.Revoke} {
		b.perform(adapters.Action{Kind: kind, App: adapters.App{ID: shopApp}, Text: camera})
		if granted := b.phone.State().Granted[shopApp]; slices.Contains(granted, camera) != (kind == adapters.Grant) {
			t.Errorf("after %s: %q", kind, granted)
		}
	}
}

func TestALinkOpensItsApp(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	const link = "shop://search?q=mug&x='$(id)'"
	b.perform(adapters.Action{Kind: adapters.OpenLink, Text: link, App: adapters.App{ID: shopApp}})
	if front, err := b.device.(adapters.ForegroundReader).Foreground(t.Context()); err != nil || front.ID != shopApp || b.phone.Record()[0].Target != link {
		t.Errorf("Foreground = %+v, %v after %+v", front, err, b.phone.Record())
	}
	wantError(t, b.device.Perform(t.Context(), adapters.Action{Kind: adapters.OpenLink, Text: "nobody://x"}), "no app", adapters.ErrNotPerformed)
}

func (b bench) roundTripFile() {
	b.Helper()
	const path = "/sdcard/it's, $(odd).bin"
	content := bytes.Repeat([]byte("\x00\r\n\xff"), 50_001)
	b.perform(adapters.Action{Kind: adapters.PushFile, Files: []string{fileOf(b, content)}, Text: path})
	var pulled bytes.Buffer
	reader := b.device.(adapters.FileReader)
	if err := reader.ReadFile(b.Context(), path, &pulled); err != nil || !bytes.Equal(pulled.Bytes(), content) {
		b.Errorf("ReadFile gave %d of %d bytes, %v", pulled.Len(), len(content), err)
	}
	b.perform(adapters.Action{Kind: adapters.Remove, Text: path})
	b.perform(adapters.Action{Kind: adapters.Remove, Text: path})
	wantError(b, reader.ReadFile(b.Context(), path, io.Discard), "No such file", adb.ErrFileRefused)
}

func TestFilesArriveExactlyAndAreRemoved(t *testing.T) {
	onBothServers(t, bench.roundTripFile)
}

func TestARecordingIsFinishedPulledAndRemoved(t *testing.T) {
	onBothServers(t, func(b bench) {
		stop := make(chan struct{})
		close(stop)
		var video bytes.Buffer
		if err := b.device.(adapters.Recorder).Record(b.Context(), stop, &video); err != nil || !bytes.Contains(video.Bytes(), []byte("moov")) {
			b.Errorf("Record wrote %.60q, %v", video.Bytes(), err)
		}
		b.wantNoScratchFiles()
	})
}

func TestARebootIsOrderedOnceAndThePhoneReturns(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	before := b.describe()
	b.perform(adapters.Action{Kind: adapters.Reboot})
	b.reports.until(t, func(links []adapters.Link) bool { return !online(1)(links) })
	b.device = b.reports.until(t, online(1))[0].Device
	eventually(t, "it has booted", func() bool {
		after, err := b.device.Describe(t.Context())
		return err == nil && after.BootID != before.BootID
	})
	b.wantRecord("reboot")
}

func TestEveryKindOfExchangeIsTranscribed(t *testing.T) {
	t.Parallel()
	b := newBench(t, withAppium(t), nil)
	b.describe()
	var mu sync.Mutex
	var transcript strings.Builder
	ctx := adapters.WithTranscript(t.Context(), func(exchange adapters.Exchange) {
		mu.Lock()
		defer mu.Unlock()
		transcript.WriteString(exchange.Command + "\n" + string(exchange.Output))
	})
	_, observeErr := b.device.Observe(ctx)
	_, shotErr := b.device.Screenshot(ctx)
	if err := errors.Join(observeErr, shotErr, b.device.Perform(ctx, installing(apkOf(t, extraApp)))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"/source", "hierarchy", "screencap -p", "PNG", "push /data", "pm install", "Success"} {
		if !strings.Contains(transcript.String(), want) {
			t.Errorf("the transcript lacks %q", want)
		}
	}
}

// countStep returns how many dumps and round trips a tap and a look take.
func countStep(ctx context.Context, phone adapters.Device) (dumps, trips int, err error) {
	ctx = adapters.WithTranscript(ctx, func(exchange adapters.Exchange) {
		trips++
		if bytes.Contains(exchange.Output, []byte("bounds")) {
			dumps++
		}
	})
	if err := phone.Perform(ctx, tap); err != nil {
		return 0, 0, err
	}
	_, err = phone.Observe(ctx)
	return dumps, trips, err
}

func BenchmarkStep(b *testing.B) {
	for _, name := range []string{stockBackend, appiumBackend, portalBackend} {
		b.Run(name, func(b *testing.B) {
			options := backendOptions[name](b)
			options.Server = startRack(b, 1).ADBServer()
			phone := watch(b, New(options)).links(b)[0].Device
			if _, err := phone.Describe(b.Context()); err != nil {
				b.Fatal(err)
			}
			var allDumps, allTrips int
			for b.Loop() {
				dumps, trips, err := countStep(b.Context(), phone)
				if err != nil {
					b.Fatal(err)
				}
				allDumps, allTrips = allDumps+dumps, allTrips+trips
			}
			b.ReportMetric(float64(allDumps)/float64(b.N), "dumps/step")
			b.ReportMetric(float64(allTrips)/float64(b.N), "trips/step")
		})
	}
}

func TestEachKindOfCrashIsListedOnceForItsApp(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	reader := b.device.(adapters.CrashReader)
	var earlier []adapters.Crash
	for i, kind := range []handset.CrashKind{handset.Exception, handset.Native, handset.ANR} {
		b.perform(on(adapters.StopApp, shopApp))
		b.perform(launching(shopApp, ""))
		if err := b.phone.Handset().Crash(shopApp, kind, "staged"); err != nil {
			t.Fatal(err)
		}
		crashes, err := reader.Crashes(t.Context(), shopApp)
		if err != nil || len(crashes) != i+1 || crashes[i].NotResponding != (kind == handset.ANR) || !slices.Equal(crashes[:i], earlier) {
			t.Fatalf("after %s: %+v, %v", kind, crashes, err)
		}
		earlier = crashes
	}
	b.stage("automation-taken", 1)
	b.observe()
	if all, err := reader.Crashes(t.Context(), ""); err != nil || len(all) != len(earlier) {
		t.Errorf("after the dump tool crashed: %+v, %v", all, err)
	}
	b.phone.Handset().WriteLog("I", "Test", "the latest line")
	if log, err := b.device.(adapters.LogReader).Log(t.Context(), 2); err != nil || strings.Count(log, "\n") != 2 || !strings.HasSuffix(log, "the latest line\n") {
		t.Errorf("Log = %q, %v", log, err)
	}
}
