package feedback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
)

const (
	synthesiser    = "espeak-ng"
	synthesisLimit = 30 * time.Second
	// maxSpeech is about an hour, or 160 MB of sound.
	maxSpeech = 50_000
)

var byHost = flow.Standing{Note: "The host speaks with `espeak-ng`, and pushes the file. Without that program it reports false."}

var sayToFile = flow.Type{
	Name: "ACTION_SAY_TO_FILE", Category: category, Dangerous: flow.Always, Android: byHost, HarmonyOS: byHost,
	Summary: "Writes a text as speech to a WAV file on the phone.",
	Params: []flow.Param{
		{Name: "text", Required: true, Doc: "Up to 50,000 bytes."},
		{Name: "language", Kind: flow.ChoiceParam, Default: "zh", Choices: []string{"zh", "en", "ja", "ko"}, Doc: "Any other means the phone's own, or else English."},
		{Name: "path", Doc: "Where to write, under the rules of the file nodes. Without it, `tts_<timestamp>.wav` in `/sdcard/Download`, or on HarmonyOS in `/data/local/tmp`."},
	},
	Result:  flow.Output{Name: "tts_file", Kind: flow.StringKind, Doc: "The file's path."},
	Success: "say_success", Error: "say_error",
	Run: func(ctx context.Context, v *flow.Visit) error {
		path, err := v.Act(ctx, "say", func() (*flow.Move, error) { return speechMove(ctx, v) })
		if err == nil {
			v.SetResult(flow.String(path))
		}
		return v.Report(err)
	},
}

var (
	voices        = map[string]string{"zh": "cmn", "en": "en", "ja": "ja", "ko": "ko"}
	speechFolders = map[adapters.Platform]string{adapters.Android: "/sdcard/Download", adapters.HarmonyOS: "/data/local/tmp"}
)

func speechMove(ctx context.Context, v *flow.Visit) (*flow.Move, error) {
	text := v.Text("text")
	switch _, err := exec.LookPath(synthesiser); {
	case strings.TrimSpace(text) == "":
		return nil, errNothingToSay
	case len(text) > maxSpeech:
		return nil, errors.New("the text is longer than 50,000 bytes: split it")
	case err != nil:
		return nil, errors.New("the phone's host has no speech engine: install espeak-ng there")
	}
	usual := fmt.Sprintf("%s/tts_%d.wav", speechFolders[v.Environment().Platform], time.Now().UnixMilli())
	file, err := find(ctx, v, cmp.Or(strings.TrimSpace(v.Text("path")), usual), phonefiles.Write)
	if err != nil {
		return nil, err
	}
	phoneLanguage, _, _ := strings.Cut(v.Environment().Info.Locale, "-")
	voice := cmp.Or(voices[v.Choice("language")], voices[phoneLanguage], voices["en"])
	return writing(v, "Write speech to", file, func(ctx context.Context, disk *phonefiles.Disk) error {
		folder, err := os.MkdirTemp("", "phonefleet-speech-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		sound, err := synthesise(ctx, text, voice, filepath.Join(folder, "speech.wav"))
		if err != nil {
			return err
		}
		defer func() { _ = sound.Close() }()
		return disk.Put(ctx, file, sound)
	}), nil
}

func synthesise(ctx context.Context, text, voice, into string) (sound *os.File, err error) {
	ctx, cancel := context.WithTimeout(ctx, synthesisLimit)
	defer cancel()
	const utf8 = "1"
	command := exec.CommandContext(ctx, synthesiser, "--stdin", "-b", utf8, "-v", voice, "-w", into)
	command.Stdin, command.WaitDelay = strings.NewReader(text), time.Second
	output, err := command.CombinedOutput()
	if err == nil {
		sound, err = os.Open(into)
	}
	if err != nil {
		return nil, fmt.Errorf("%s made no sound within %s (%w; it printed %.200q): check that the host has its voice %q", synthesiser, synthesisLimit, err, output, voice)
	}
	return sound, nil
}
