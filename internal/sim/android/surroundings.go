package android

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) dumpAudio(p *shell.Process) {
	around := s.handset.Surroundings()
	state, format := "paused", "  AudioPlaybackConfiguration piid:%d deviceId:2 type:android.media.AudioTrack u/pid:10142/2210 state:%s attr:AudioAttributes: usage=%s content=%s flags=0x800 tags= bundle=null\n"
	if around.Music {
		state = "started"
	}
	if s.api < 30 {
		format = "  ID:%d -- type:android.media.AudioTrack -- u/pid:10142/2210 -- state:%s -- attr:AudioAttributes: usage=%s content=%s flags=0x0 tags= bundle=null\n"
	}
	p.Printf("Stream volumes (device: index)\n- STREAM_MUSIC:\n   Current: 2 (speaker): 5, 4 (headset): 5, 80 (bt_a2dp): 7\n\n")
	if s.api >= 26 {
		p.Printf("PlaybackActivityMonitor dump time: %s\n\n  players:\n", time.Now().UTC().Format("3:04:05 PM"))
		p.Printf(format, 15, "idle", "USAGE_ASSISTANCE_SONIFICATION", "CONTENT_TYPE_SONIFICATION")
		p.Printf(format, 63, state, "USAGE_MEDIA", "CONTENT_TYPE_MUSIC")
	}
	mainType := 0
	if around.Headset {
		mainType = 1
	}
	p.Printf("\nAudio routes:\n  mMainType=0x%x\n  mBluetoothName=null\n", mainType)
	if s.api >= 30 {
		p.Printf("\n  Connected devices:\n")
		if around.Headset {
			p.Printf("    [DeviceInfo: type:0x4 (headset) name: addr: codec: 0]\n")
		}
		p.Printf("\n  APM Connected device (A2DP sink only):\n")
	}
}

func (s *System) dumpSensors(p *shell.Process) {
	sensors := []struct{ kind, name, number string }{{"accelerometer", "LSM6DSO Accelerometer", "1"}, {"light", "TMD3702 Ambient Light", "5"}, {"proximity", "TMD3702 Proximity (wake-up)", "8"}}
	p.Printf("Sensor Device:\nTotal %d h/w sensors, %[1]d running:\nSensor List:\n", len(sensors))
	for i, sensor := range sensors {
		p.Printf("0x%08x) %-25s | Sim             | ver: 1 | type: android.sensor.%s(%s) | perm: n/a | flags: 0x00000000\n", i+1, sensor.name, sensor.kind, sensor.number)
	}
	p.Printf("Recent Sensor events:\n")
	for _, sensor := range sensors {
		if value, read := s.handset.Surroundings().Sensors[sensor.kind]; read {
			p.Printf("%s: last 2 events\n", sensor.name)
			for i, reading := range []float64{0, value} {
				p.Printf("\t%2d (ts=%.9f, wall=%s) %.2f, 0.00, 0.00, \n", i+1, s.handset.Uptime().Seconds(), time.Now().UTC().Format("15:04:05.000"), reading)
			}
		}
	}
	p.Printf("Active sensors:\n")
}

func (s *System) dumpLocation(p *shell.Process) {
	last := "null"
	if fix := s.handset.Surroundings().Location; fix != nil {
		last = fmt.Sprintf("Location[gps %.6f,%.6f hAcc=%.1f et=+%dms alt=0.0]", fix.Latitude, fix.Longitude, fix.Accuracy, s.handset.Uptime().Milliseconds())
	}
	if s.api < 30 {
		p.Printf("Current Location Manager state:\n  Last Known Locations:\n    gps: %s\n  Last Known Locations Coarse Intervals:\n", last)
		return
	}
	p.Printf("Location Manager State:\n  Location Providers:\n    network provider:\n      last location=null\n    gps provider:\n      last location=%s\n      enabled=true\n", last)
}

// addSIMs writes one entry for each slot, with commas between.
func (s *System) addSIMs(properties map[string]string) {
	carriers := s.handset.Surroundings().Carriers
	states := slices.Repeat([]string{"ABSENT"}, max(1, len(carriers)))
	for slot, carrier := range carriers {
		if carrier != "" {
			states[slot] = "LOADED"
		}
	}
	properties["gsm.sim.state"], properties["gsm.sim.operator.alpha"] = strings.Join(states, ","), strings.Join(carriers, ",")
}

var linuxKeys = map[handset.Key]int{handset.KeyPower: 116, "VOLUME_UP": 115, "VOLUME_DOWN": 114, "HEADSETHOOK": 226, "CAMERA": 212}

// getevent shows the buttons until it is ended. Injected keys do not pass through the kernel.
func (s *System) getevent(ctx context.Context, p *shell.Process) error {
	if len(p.Args) > 1 || len(p.Args) == 1 && p.Arg(0) != "-t" {
		return p.Fail(1, "getevent: only -t is simulated")
	}
	presses, stop := s.handset.WatchButtons()
	defer stop()
	p.Printf("add device 1: /dev/input/event0\n  name:     \"gpio-keys\"\n")
	show := func(press handset.Press) {
		for i, event := range [][3]int{{1, linuxKeys[press.Key], 1}, {}, {1, linuxKeys[press.Key], 0}, {}} {
			if len(p.Args) == 1 {
				p.Printf("[%15.6f] ", (press.Uptime + time.Duration(i/2)*80*time.Millisecond).Seconds())
			}
			p.Printf("/dev/input/event0: %04x %04x %08x\n", event[0], event[1], event[2])
		}
	}
	for {
		select {
		case press := <-presses:
			show(press)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
