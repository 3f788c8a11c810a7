package readings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var audioState = flow.Type{
	Name: "ACTION_GET_AUDIO_STATE", Category: category,
	Summary: "Reads whether music plays, and whether a headset is connected.",
	Outputs: []flow.Output{
		{Name: "music_active", Kind: flow.BoolKind, Doc: "An app plays media or a game's sound."},
		{Name: "headset_connected", Kind: flow.BoolKind, Doc: "Wired, USB or Bluetooth A2DP."},
	},
	Success: "audio_state_success", Error: "audio_state_error",
	Android:   flow.Standing{Note: "`dumpsys audio`, from Android 8."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "No report of the audio state is known for HarmonyOS."},
	Run:       reported(readAudio),
}

var (
	playerList = regexp.MustCompile(`PlaybackActivityMonitor|(?m)^\s*players:`)
	mainRoute  = regexp.MustCompile(`\bmMainType=(0x[[:xdigit:]]+)`)
	// headsetDevice lists Android's codes for wired, A2DP and USB outputs. The report's history has a time before each line.
	headsetDevice = regexp.MustCompile(`(?m)^\s*\[DeviceInfo: type:0x(?:4|8|80|100|4000|4000000) `)
	bluetoothName = regexp.MustCompile(`\bmBluetoothName=(.*)`)
)

func readAudio(ctx context.Context, v *flow.Visit) error {
	reply, err := phoneread.Ask(ctx, v.Query, "dumpsys audio")
	if err != nil {
		return err
	}
	if !playerList.MatchString(reply.Text) {
		return reply.Lacks("what it plays")
	}
	headset := headsetDevice.MatchString(reply.Text)
	if route := mainRoute.FindStringSubmatch(reply.Text); route != nil {
		const wiredOrUSB = 0x1 | 0x2 | 0x10
		kinds, _ := strconv.ParseUint(route[1], 0, 32)
		headset = headset || kinds&wiredOrUSB != 0
	}
	if name := bluetoothName.FindStringSubmatch(reply.Text); name != nil && name[1] != "null" {
		headset = true
	}
	v.Set("music_active", flow.Bool(tool.MediaPlaying.MatchString(reply.Text)))
	v.Set("headset_connected", flow.Bool(headset))
	return nil
}

var sensor = flow.Type{
	Name: "ACTION_GET_SENSOR", Category: category,
	Summary: "Reads a sensor's latest value.",
	Params:  []flow.Param{{Name: "type", Kind: flow.ChoiceParam, Default: "light", Choices: []string{"light", "proximity", "accel", "accelerometer"}, Doc: "The sensor."}},
	Result:  flow.Output{Name: "sensor_value", Kind: flow.DoubleKind, Doc: "Its first axis, to two decimals."}, KeepsResult: true,
	Outputs: []flow.Output{{Name: "sensor_type", Kind: flow.StringKind, Doc: "The type that was asked for."}},
	Success: "sensor_success", Error: "sensor_error",
	Android:   flow.Standing{Level: flow.Nearest, Note: "The last event in `dumpsys sensorservice`. It is old or absent unless something on the phone uses the sensor."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "No command is known that reads a sensor of a HarmonyOS phone."},
	Run:       reported(readSensor),
}

var (
	sensorRow    = regexp.MustCompile(`(?m)^0x[[:xdigit:]]+\) (.*?) *\|.*\| type: android\.sensor\.(\w+)\(`)
	sensorEvents = regexp.MustCompile(`(?m)^(.*): last \d+ events\n((?:\s*\d+ \(ts=.*\n)+)`)
	sensorEvent  = regexp.MustCompile(`\(ts=([\d.]+)[^)]*\) (-?\d+(?:\.\d+)?),`)
)

func readSensor(ctx context.Context, v *flow.Visit) error {
	kind, err := tool.Choice(v, "type")
	if err != nil {
		return err
	}
	if v.Set("sensor_type", flow.String(kind)); kind == "accel" {
		kind = "accelerometer"
	}
	reply, err := phoneread.Ask(ctx, v.Query, "dumpsys sensorservice")
	if err != nil {
		return err
	}
	sensors := sensorRow.FindAllStringSubmatch(reply.Text, -1)
	if sensors == nil {
		return reply.Lacks("its sensors")
	}
	var events [][]string
	for _, log := range sensorEvents.FindAllStringSubmatch(reply.Text, -1) {
		if slices.ContainsFunc(sensors, func(row []string) bool { return row[1] == strings.TrimSpace(log[1]) && row[2] == kind }) {
			events = append(events, sensorEvent.FindAllStringSubmatch(log[2], -1)...)
		}
	}
	if events == nil {
		return fmt.Errorf("the phone has kept no %s reading: open an app that uses the sensor first", kind)
	}
	// Of equal times, the last listed is the latest.
	slices.Reverse(events)
	latest := slices.MaxFunc(events, func(a, b []string) int { return cmp.Compare(decimal(a[1]), decimal(b[1])) })
	v.SetResult(flow.Double(decimal(latest[2])))
	return nil
}

var location = flow.Type{
	Name: "ACTION_GET_LOCATION", Category: category,
	Summary: "Reads the phone's last known position. It asks for no new fix.",
	Result:  flow.Output{Name: "location_summary", Kind: flow.StringKind, Doc: "As `latitude,longitude`."},
	Outputs: []flow.Output{
		{Name: "latitude", Kind: flow.DoubleKind, Doc: "In degrees."},
		{Name: "longitude", Kind: flow.DoubleKind, Doc: "In degrees."},
		{Name: "location_accuracy", Kind: flow.DoubleKind, Doc: "In metres, or 0 if the fix has none."},
		{Name: "location_time", Kind: flow.IntKind, Doc: "When it was taken, in milliseconds since 1970, to about a second."},
	},
	Success: "location_success", Error: "location_error",
	Android:   flow.Standing{Note: "The newest fix in `dumpsys location`. Some builds hide it."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "No command is known that reads the position of a HarmonyOS phone."},
	Run:       reported(readLocation),
}

var (
	fixLine      = regexp.MustCompile(`(?m)^\s*(?:last location=|\w+: )Location\[\S+ (-?\d+[.,]\d+),(-?\d+[.,]\d+)(?: (?:hAcc|acc)=(\d+(?:[.,]\d+)?))?(?:.*? et=\+?(?:(\d+)d)?(\w*))?`)
	coarseFixes  = regexp.MustCompile(`Last Known Locations Coarse Intervals:\n(?: +\w+: Location\[.*\n)*`)
	uptimeNumber = regexp.MustCompile(`(?m)^(\d+\.\d+) `)
)

func readLocation(ctx context.Context, v *flow.Visit) error {
	reply, err := phoneread.Ask(ctx, v.Query, "dumpsys location")
	if err != nil {
		return err
	}
	fixes := fixLine.FindAllStringSubmatch(coarseFixes.ReplaceAllString(reply.Text, ""), -1)
	switch {
	case fixes == nil && strings.Contains(reply.Text, "Location Manager"):
		return errors.New("the phone shows no last position: turn location on, and open an app that uses it")
	case fixes == nil:
		return reply.Lacks("its position")
	}
	sinceBoot := func(fix []string) time.Duration {
		rest, _ := time.ParseDuration(fix[5])
		return time.Duration(whole(fix[4]))*24*time.Hour + rest
	}
	fix := slices.MaxFunc(fixes, func(a, b []string) int { return cmp.Compare(sinceBoot(a), sinceBoot(b)) })
	latitude, longitude := flow.Double(decimal(fix[1])), flow.Double(decimal(fix[2]))
	v.Set("latitude", latitude)
	v.Set("longitude", longitude)
	v.Set("location_accuracy", flow.Double(decimal(fix[3])))
	v.SetResult(flow.String(latitude.Text() + "," + longitude.Text()))
	v.Set("location_time", flow.Value{})
	if booted, err := bootTime(ctx, v); err != nil {
		v.Warn("location_time is unset: %v", err)
	} else if fix[5] != "" {
		v.Set("location_time", flow.Int(booted.Add(sinceBoot(fix)).UnixMilli()))
	}
	return nil
}

func bootTime(ctx context.Context, v *flow.Visit) (time.Time, error) {
	uptime, err := phoneread.Find(ctx, v.Query, "cat /proc/uptime", uptimeNumber, "when it started")
	if err != nil {
		return time.Time{}, err
	}
	now, err := phoneread.Now(ctx, v.Query)
	return now.Add(-time.Duration(decimal(uptime[0]) * float64(time.Second))), err
}
