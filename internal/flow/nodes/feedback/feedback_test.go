package feedback_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/feedback"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
)

func android(t *testing.T) *flowtest.Bench {
	return flowtest.On(t, adapters.Android, "", feedback.Types)
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s is %v, want %v", what, got, wanted)
	}
}

func fileOf(t *testing.T, b *flowtest.Bench, name string) []byte {
	t.Helper()
	content, err := b.Phone.Files().Read(name)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return content
}

func TestMessagesAreEventsOfTheRun(t *testing.T) {
	b := flowtest.Pure(t, feedback.Types)
	b.Inputs["n"] = flow.Int(3)
	run := b.Nodes(`ACTION_TOAST {"message": "left: ${n}"}`, `ACTION_TOAST`, `ACTION_DYNAMIC_ISLAND {"title": "Cart", "message": "完成"}`, `ACTION_TEXT_TO_SPEECH {"text": "hello"}`).
		Want(`{"tts_success": true, "run_errors": null}`)
	want(t, "the log", strings.Join(run.Log, "|"), "Toast: left: 3|Toast: |Island: Cart: 完成|Speech, not played on the phone: hello")
	want(t, "verified", run.Verdict(false).Verified, false)
	b.Nodes(`ACTION_TEXT_TO_SPEECH {"text": " "}`).Want(`{"tts_success": false}`)
}

func TestThePanelOutlivesARun(t *testing.T) {
	b := flowtest.Pure(t, feedback.Types)
	after := func(params, variables string) feedback.Panel {
		t.Helper()
		b.Nodes("ACTION_MINI_SCREEN " + params).Want(variables)
		panel, err := feedback.ReadPanel(t.Context(), b.Shelf, b.PhoneID)
		if err != nil {
			t.Fatal(err)
		}
		return panel
	}
	const shown, hidden, refused = `{"mini_screen_success": true, "mini_screen_shown": true}`, `{"mini_screen_success": true, "mini_screen_shown": false}`, `{"mini_screen_success": false}`
	after(`{}`, refused)
	after(`{"title": "`+strings.Repeat("长", 70)+`", "text": "a", "position": "bottom"}`, shown)
	want(t, "the panel", after(`{"action": "append", "text": "b"}`, shown), feedback.Panel{Version: 1, Title: strings.Repeat("长", 60), Text: "a\nb", Position: "bottom", Shown: true})
	want(t, "the progress", *after(`{"action": "progress", "progress": 140}`, shown).Progress, 100)
	want(t, "the hidden text", after(`{"action": "hide"}`, hidden).Text, "a\nb")
	want(t, "the full text", after(`{"action": "append", "text": "`+strings.Repeat("x", 3998)+`"}`, shown).Text, "b\n"+strings.Repeat("x", 3998))
	want(t, "the cleared panel", after(`{"action": "clear"}`, hidden), feedback.Panel{Version: 1, Position: "bottom"})
	want(t, "whether the panel will hide", after(`{"text": "c", "duration_ms": 60000}`, shown).HidesAt.After(time.Now()), true)
}

func TestNotificationsAndVibrationReachThePhone(t *testing.T) {
	b := android(t)
	run := b.Nodes(`ACTION_SEND_NOTIFICATION {"title": "-t it's", "message": "${code}; reboot"}`, `ACTION_SEND_NOTIFICATION`,
		`ACTION_VIBRATE`, `ACTION_VIBRATE {"ms": 99999, "amplitude": 0}`)
	want(t, "the warnings", slices.ContainsFunc(run.Log, func(line string) bool { return strings.Contains(line, "missed") }), false)
	posted, record := b.Phone.Handset().Messages().Notifications, b.Phone.Record()
	if len(posted) != 2 || len(record) != 2 {
		t.Fatalf("the phone has %v and got %v", posted, record)
	}
	want(t, "the notification", posted[0].Title+"|"+posted[0].Text, "-t it's|${code}; reboot")
	want(t, "the vibrations", [4]string{record[0].Target, record[0].Text, record[1].Target, record[1].Text}, [4]string{"200", "", "10000", "1"})
}

func TestWhatCannotBeDoneIsAMiss(t *testing.T) {
	minimal := android(t)
	minimal.Phone.Handset().Stage("minimal", 0)
	for _, b := range []*flowtest.Bench{minimal, flowtest.On(t, adapters.HarmonyOS, "", feedback.Types)} {
		for _, node := range []string{`ACTION_SEND_NOTIFICATION`, `ACTION_VIBRATE`, `ACTION_PLAY_MEDIA {"path": "/sdcard/a.mp3"}`,
			`ACTION_RECORD_AUDIO`, `ACTION_CAPTURE_PHOTO`, `ACTION_SET_WALLPAPER {"path": "/sdcard/a.png"}`} {
			run := b.Nodes(node).Want(`{"last_error": null, "photo_path": null, "record_path": null}`)
			want(t, "whether "+node+" missed", strings.Contains(strings.Join(run.Log, ""), "missed: "), true)
			if kind := b.Types[strings.Fields(node)[0]]; kind.Success != "" {
				run.Want(`{"` + kind.Success + `": false}`)
				want(t, "whether "+kind.Error+" is set", run.Variables[kind.Error].Str != "", true)
			}
		}
		want(t, "the number of inputs", len(b.Phone.Record()), 0)
	}
}

func TestPlayMedia(t *testing.T) {
	b := android(t)
	if err := b.Phone.Files().Write("/sdcard/a #1.mp3", []byte("ID3"), time.Now()); err != nil {
		t.Fatal(err)
	}
	b.Nodes(`ACTION_PLAY_MEDIA {"path": "/sdcard/absent.mp3"}`).Want(`{"play_success": false}`)
	b.Nodes(`ACTION_PLAY_MEDIA {"path": "/sdcard/a #1.mp3", "output_var": "on"}`).Want(`{"play_success": true, "on": true, "play_completed": false}`)
	want(t, "what was opened", b.Phone.Record()[0].Text, "file:///sdcard/a%20%231.mp3")
}

func TestAPhotoCountsOnlyOnceItsFileAppears(t *testing.T) {
	t.Parallel()
	b := android(t)
	b.Nodes(`ACTION_CAPTURE_PHOTO {"path": "/data/local/tmp/a.jpg"}`).Want(`{"photo_success": false}`)
	want(t, "the inputs for a forbidden path", len(b.Phone.Record()), 0)
	first := b.Nodes(`ACTION_CAPTURE_PHOTO`).Want(`{"photo_success": true}`).Variables["photo_path"].Str
	want(t, "whether it is a JPEG", bytes.HasPrefix(fileOf(t, b, first), []byte("\xff\xd8")), true)
	b.Nodes(`ACTION_CAPTURE_PHOTO {"path": "/sdcard/shots/a.jpg", "output_var": "p"}`).Want(`{"p": "/sdcard/shots/a.jpg", "photo_path": "/sdcard/shots/a.jpg"}`)
	fileOf(t, b, "/sdcard/shots/a.jpg")
	want(t, "the app in front", b.Phone.State().Package, apps.LauncherID)

	b.Phone.Handset().PressButton("POWER")
	b.Nodes(`ACTION_CAPTURE_PHOTO`).Want(`{"photo_success": false, "photo_path": null}`)
}

func TestSpeechNeedsAnEngineAndKeepsTextOutOfItsArguments(t *testing.T) {
	b, programs := android(t), t.TempDir()
	t.Setenv("PATH", programs)
	const node = `ACTION_SAY_TO_FILE {"text": "-w /x 你好", "path": "/sdcard/voice/a.wav"}`
	b.Nodes(node).Want(`{"say_success": false, "tts_file": null}`)
	script := "#!/bin/sh\nIFS= read -r text; voice=$5; shift 6; printf %s \"$voice:$text\" > \"$1\"\n"
	if err := os.WriteFile(filepath.Join(programs, "espeak-ng"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	b.Nodes(node).Want(`{"say_success": true, "tts_file": "/sdcard/voice/a.wav"}`)
	want(t, "the file", string(fileOf(t, b, "/sdcard/voice/a.wav")), "cmn:-w /x 你好")
	b.Nodes(`ACTION_SAY_TO_FILE {"text": "a", "path": "/sdcard/Android/data/com.bank/a.wav"}`).Want(`{"say_success": false}`)
}

func TestSpeechWithTheRealEngine(t *testing.T) {
	if _, err := exec.LookPath("espeak-ng"); err != nil {
		t.Skip("espeak-ng is not installed")
	}
	b := android(t)
	for _, language := range []string{"zh", "en", "ja", "ko"} {
		run := b.Nodes(`ACTION_SAY_TO_FILE {"text": "1 2 3", "language": "` + language + `"}`).Want(`{"say_success": true}`)
		sound := fileOf(t, b, run.Variables["tts_file"].Str)
		want(t, "whether it is a WAV file with sound", bytes.HasPrefix(sound, []byte("RIFF")) && len(sound) > 10_000, true)
	}
}
