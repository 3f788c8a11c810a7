package system

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var volume = flow.Type{
	Name: "ACTION_VOLUME", Category: category,
	Summary: "Reads a stream's volume, or changes it and reads it back.",
	Params: []flow.Param{
		actionParam("`mute` sets the lowest level, and `unmute` brings back the one before.", "set", "get", "up", "down", "mute", "unmute"),
		{Name: "stream", Kind: flow.ChoiceParam, Default: "music", Doc: "Any other name means music.",
			Choices: []string{"music", "ring", "alarm", "notification", "system", "call", "voice_call", "dtmf", "accessibility"}},
		{Name: "value", Kind: flow.NumberParam, Doc: "For `set`: a percentage. The level is rounded down."},
	},
	Outputs: []flow.Output{
		{Name: "volume_current", Kind: flow.IntKind, Doc: "The level, not a percentage."},
		{Name: "volume_max", Kind: flow.IntKind, Doc: "The highest level."},
	},
	Success:   "volume_success",
	Android:   flow.Standing{Note: "`cmd media_session volume`, or `media volume` before Android 11."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "`up` and `down` press a volume key, whatever the stream, and read no level. The other actions report false."},
	Run:       runVolume,
}

var (
	streams = map[string]string{
		"call": "0", "voice_call": "0", "system": "1", "ring": "2", "music": "3", "alarm": "4", "notification": "5", "dtmf": "8", "accessibility": "10",
	}
	volumeReport = regexp.MustCompile(`volume is (\d{1,6}) in range \[(\d{1,6})\.\.(\d{1,6})\]`)
)

// A stream is one kind of sound, as the phone reports it.
type stream struct {
	number                 string
	command                []string
	level, lowest, highest int
}

func readStream(ctx context.Context, v *flow.Visit) (s stream, problem error) {
	s.number = cmp.Or(streams[v.Choice("stream")], streams["music"])
	for _, program := range [][]string{{"cmd", "media_session"}, {"media"}} {
		s.command = slices.Concat(program, []string{"volume", "--stream", s.number})
		found, err := tool.Read(ctx, v, volumeReport, append(slices.Clip(s.command), "--get")...)
		if err == nil {
			s.level, s.lowest, s.highest = number(found[0]), number(found[1]), number(found[2])
			return s, nil
		}
		problem = cmp.Or(problem, err)
	}
	return s, problem
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func runVolume(ctx context.Context, v *flow.Visit) error {
	action := v.Choice("action")
	if tool.OnHarmony(v) {
		if code, isKey := map[string]string{"up": "16", "down": "17"}[action]; isKey {
			return v.Report(tool.Key(v, "Press volume "+action, code).Send(ctx, v, "key"))
		}
		return v.Report(errors.New("HarmonyOS has no command that reads or sets a volume: use up or down, or the phone's Settings"))
	}
	var wanted string
	if action != "get" {
		var err error
		if wanted, err = v.Act(ctx, "set", func() (*flow.Move, error) { return volumeMove(ctx, v) }); err != nil {
			return v.Report(err)
		}
	}
	s, err := readStream(ctx, v)
	if err != nil {
		return v.Report(err)
	}
	v.Set("volume_current", flow.Int(s.level))
	v.Set("volume_max", flow.Int(s.highest))
	if wanted != "" && wanted != strconv.Itoa(s.level) {
		err = fmt.Errorf("the phone reports level %d, not %s: check for Do Not Disturb or a hearing warning", s.level, wanted)
	}
	return tool.Await(v, err)
}

// volumeMove's output is the level that it sets.
func volumeMove(ctx context.Context, v *flow.Visit) (*flow.Move, error) {
	s, err := readStream(ctx, v)
	if err != nil {
		return nil, err
	}
	memory := muteMemory{v.Environment().Shelf, "muted/" + v.Environment().PhoneID + "/" + s.number}
	action, level := v.Choice("action"), s.level
	switch action {
	case "set":
		if _, given := v.Number("value"); !given {
			return nil, errors.New("there is no value to set: give a percentage")
		}
		level = s.highest * min(max(v.Int("value"), 0), 100) / 100
	case "up":
		level++
	case "down":
		level--
	case "mute":
		level = 0
	case "unmute":
		if level == s.lowest {
			if level, err = memory.recall(ctx); err != nil {
				return nil, err
			}
		}
	default:
		return nil, tool.Unknown(v, "action")
	}
	if level = min(max(level, s.lowest), s.highest); level == s.level {
		return nil, nil
	}
	return &flow.Move{Summary: fmt.Sprintf("Set the volume to %d of %d", level, s.highest), Do: func(ctx context.Context, device adapters.Device) (string, error) {
		if action == "mute" {
			if err := memory.keep(ctx, s.level); err != nil {
				return "", err
			}
		}
		_, err := tool.Run(ctx, device, append(s.command, "--set", strconv.Itoa(level))...)
		return strconv.Itoa(level), err
	}}, nil
}

// A muteMemory keeps the level that a stream had before it was muted, for this run or a later one.
type muteMemory struct {
	shelf flow.Shelf
	name  string
}

type mutedLevel struct {
	Version int `json:"version"`
	Level   int `json:"level"`
}

func (m muteMemory) keep(ctx context.Context, level int) error {
	data, err := json.Marshal(mutedLevel{Version: 1, Level: level})
	if err != nil {
		return err
	}
	return m.shelf.Put(ctx, m.name, data)
}

// recall gives the quietest level that can be heard if no flow muted the stream.
func (m muteMemory) recall(ctx context.Context) (int, error) {
	kept := mutedLevel{Level: 1}
	data, err := m.shelf.Get(ctx, m.name)
	if data != nil {
		err = json.Unmarshal(data, &kept)
	}
	return kept.Level, err
}
