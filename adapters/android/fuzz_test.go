package android

import (
	"bytes"
	"image/png"
	"testing"
)

func FuzzHierarchy(f *testing.F) {
	f.Add(vendorNoise + page)
	f.Add(dumpOf(`<node password="true" text="&#55357;x" bounds="[-5,0][9,9]"><a.Switch checkable="true" bounds="[0,0][9,9]"/></node>`))
	f.Add("<hierarchy/></hierarchy>")
	f.Fuzz(func(t *testing.T, output string) {
		windows, err := parseHierarchy(output)
		if err != nil {
			return
		}
		paths := map[string]bool{}
		for _, element := range screenOf(windows).Elements {
			if paths[element.Path] || element.Bounds.Right <= element.Bounds.Left || (element.Password && element.Text != "") {
				t.Errorf("element %+v repeats a path, has no area or shows a password", element)
			}
			paths[element.Path] = true
		}
	})
}

func FuzzBattery(f *testing.F) {
	f.Add("Current Battery Service state:\n level: 5\n scale: 0\n temperature: -20\n")
	f.Fuzz(func(t *testing.T, report string) {
		if percent := parseBattery(report).Battery; percent != nil && (*percent < 0 || *percent > 100) {
			t.Errorf("battery = %d%%", *percent)
		}
	})
}

func FuzzProperties(f *testing.F) {
	f.Add("[ro.serialno]: [unknown]\n[a]: [b\nc]\n[ro.build.version.sdk]: [x]\n")
	f.Fuzz(func(t *testing.T, listing string) {
		if id := infoFrom(parseProperties(listing)).HardwareID; placeholderSerial.MatchString(id) {
			t.Errorf("hardware id = %q", id)
		}
	})
}

func FuzzActivities(f *testing.F) {
	f.Add("Activity #0:\n isDefault=true\n a.b/.C$D\n a.b/e.F\n")
	f.Fuzz(func(t *testing.T, listing string) {
		seen := map[string]bool{}
		for _, app := range parseActivities(listing) {
			if seen[app.ID] || app.Entry == "" {
				t.Errorf("app %+v is repeated or has no entry", app)
			}
			seen[app.ID] = true
		}
	})
}

func FuzzFocus(f *testing.F) {
	f.Add("mCurrentFocus=null\nmCurrentFocus=Window{1 u10 a.b/a.b.C}\n")
	f.Fuzz(func(t *testing.T, report string) {
		for _, app := range parseFocus(report) {
			if !componentLine.MatchString(app.ID + "/" + app.Entry) {
				t.Errorf("%q is not a package", app)
			}
		}
	})
}

func FuzzCapture(f *testing.F) {
	f.Add([]byte("warning\n" + pngOf(f, 9)))
	f.Fuzz(func(t *testing.T, output []byte) {
		if shot, err := parseCapture(output); err == nil {
			if _, err := png.Decode(bytes.NewReader(shot.png)); err != nil {
				t.Error(err)
			}
		}
	})
}
