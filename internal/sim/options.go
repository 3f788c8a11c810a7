package sim

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/socket"
)

// MaxPhones is the limit for each platform. It keeps the device list within the
// 64 KiB that an adb reply can hold.
const MaxPhones = 256

const anyLoopbackPort = "127.0.0.1:0"

// ErrBadOptions means that Start was given options it cannot use.
var ErrBadOptions = errors.New("bad simulator options")

var validPrefix = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// maxHarmonyPrefix leaves room for "-h256" in the 32 bytes of an hdc key.
const maxHarmonyPrefix = 27

// Options describe a rack.
type Options struct {
	// Android and Harmony are the numbers of phones. Zero gives an empty server.
	Android, Harmony int
	// ADBListen and HDCListen are the servers' loopback addresses. Empty means 127.0.0.1:0.
	ADBListen, HDCListen string
	// ControlListen is the control port's loopback address. Empty means no control port.
	ControlListen string
	// SerialPrefix names Android phones PREFIX-01 and up, and HarmonyOS phones
	// PREFIX-h01 and up. Empty means "sim".
	SerialPrefix string
	// Language is "en" or "zh". Empty means "en".
	Language string
	// Latency is "none", "stock" or "fast". Empty means "none".
	Latency string
	// Screen, unless empty, is a dump that every phone serves in place of its own.
	Screen []byte
}

func (o Options) withDefaults() Options {
	o.ADBListen, o.HDCListen = cmp.Or(o.ADBListen, anyLoopbackPort), cmp.Or(o.HDCListen, anyLoopbackPort)
	o.SerialPrefix = cmp.Or(o.SerialPrefix, "sim")
	o.Language, o.Latency = cmp.Or(o.Language, handset.English), cmp.Or(o.Latency, "none")
	return o
}

func (o Options) validate() error {
	_, knownLatency := latencies[o.Latency]
	switch {
	case o.Android < 0 || o.Android > MaxPhones:
		return fmt.Errorf("%w: %d Android phones; ask for at most %d, and not fewer than 0", ErrBadOptions, o.Android, MaxPhones)
	case o.Harmony < 0 || o.Harmony > MaxPhones:
		return fmt.Errorf("%w: %d HarmonyOS phones; ask for at most %d, and not fewer than 0", ErrBadOptions, o.Harmony, MaxPhones)
	case !validPrefix.MatchString(o.SerialPrefix):
		return fmt.Errorf("%w: serial prefix %q; use up to 64 letters, digits, dots, dashes and underscores", ErrBadOptions, o.SerialPrefix)
	case o.Harmony > 0 && len(o.SerialPrefix) > maxHarmonyPrefix:
		return fmt.Errorf("%w: serial prefix %q is too long for hdc; use up to %d characters", ErrBadOptions, o.SerialPrefix, maxHarmonyPrefix)
	case o.Language != handset.English && o.Language != handset.Chinese:
		return fmt.Errorf("%w: language %q; use en or zh", ErrBadOptions, o.Language)
	case !knownLatency:
		return fmt.Errorf("%w: latency %q; use none, stock or fast", ErrBadOptions, o.Latency)
	case len(o.Screen) > handset.MaxRawDump:
		return fmt.Errorf("%w: %w", ErrBadOptions, handset.ErrDumpTooLarge)
	}
	for _, address := range []string{o.ADBListen, o.HDCListen, cmp.Or(o.ControlListen, anyLoopbackPort)} {
		if err := socket.CheckLoopback(address); err != nil {
			return fmt.Errorf("%w: %w; use one such as 127.0.0.1:5038", ErrBadOptions, err)
		}
	}
	return nil
}
