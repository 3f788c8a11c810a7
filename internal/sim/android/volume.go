package android

import (
	"context"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// An audioStream is kept under its key, where `settings put` does not reach it.
type audioStream struct {
	name, key              string
	lowest, usual, highest int
}

var audioStreams = map[string]audioStream{
	"0":  {"STREAM_VOICE_CALL", "volume_voice", 1, 4, 5},
	"1":  {"STREAM_SYSTEM", "volume_system", 0, 5, 7},
	"8":  {"STREAM_DTMF", "volume_dtmf", 0, 11, 15},
	"10": {"STREAM_ACCESSIBILITY", "volume_a11y", 1, 5, 15},
	"2":  {"STREAM_RING", "volume_ring", 0, 5, 7},
	"3":  {"STREAM_MUSIC", "volume_music", 0, 5, 15},
	"4":  {"STREAM_ALARM", "volume_alarm", 1, 6, 7},
	"5":  {"STREAM_NOTIFICATION", "volume_notification", 0, 5, 7},
}

// media is the program that Android 11 replaced with `cmd media_session`.
func (s *System) media(ctx context.Context, p *shell.Process) error {
	if s.api >= 30 {
		return p.NotFound("media")
	}
	return s.mediaSession(ctx, p)
}

func (s *System) mediaSession(_ context.Context, p *shell.Process) error {
	if p.Arg(0) != "volume" {
		return unknownCommand(p)
	}
	number, set, get := "3", "", false
	for i := 1; i < len(p.Args); i++ {
		switch p.Arg(i) {
		case "--stream":
			i++
			number = p.Arg(i)
		case "--set":
			i++
			set = p.Arg(i)
		case "--get":
			get = true
		case "--show":
		default:
			return exception(p, "volume", "IllegalArgumentException: Unknown argument "+p.Arg(i))
		}
	}
	stream, known := audioStreams[number]
	if !known {
		return exception(p, "volume", "IllegalArgumentException: Bad stream type "+number)
	}
	p.Printf("[V] will control stream=%s (%s)\n[V] Connecting to AudioService\n", number, stream.name)
	if set != "" {
		if step, err := strconv.Atoi(set); err != nil || step < stream.lowest || step > stream.highest {
			return p.Fail(0, "Error: invalid volume index %s for stream %s (should be in [%d..%d])", set, number, stream.lowest, stream.highest)
		}
		if err := s.putSetting(p, stream.key, set); err != nil {
			return err
		}
	}
	if get {
		step, err := strconv.Atoi(s.handset.Settings()[stream.key])
		if err != nil {
			step = stream.usual
		}
		p.Printf("[V] volume is %d in range [%d..%d]\n", step, stream.lowest, stream.highest)
	}
	return nil
}
