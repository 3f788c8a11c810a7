package android

import (
	"bytes"
	"image/png"
	"net/http"
	"strings"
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

func FuzzCrashes(f *testing.F) {
	f.Add(crashingLog)
	f.Add("01-02 03:04:05.6 E/ActivityManager( 1): ANR in a.b (a.b/.C)\n")
	f.Fuzz(func(t *testing.T, log string) {
		seen := map[string]bool{}
		for _, crash := range parseCrashes(log, "") {
			if seen[crash.ID] || checkPackage(crash.App) != nil || crash.Summary == "" || strings.Contains(crash.Summary, "\n") {
				t.Errorf("crash %+v repeats an id, or lacks an app or a summary of one line", crash)
			}
			seen[crash.ID] = true
		}
	})
}

func FuzzStorage(f *testing.F) {
	f.Add("Filesystem\n/data 1 2 999999999999.9T 4\n")
	f.Fuzz(func(t *testing.T, report string) {
		if free := parseFreeStorage(report); free != nil && *free < 0 {
			t.Errorf("free = %d", *free)
		}
	})
}

func FuzzPortal(f *testing.F) {
	f.Add(`Row: 0 result={"status":"success","result":{"a11y_tree":{"text":"x","isPassword":true,"boundsInScreen":{"right":9,"bottom":9}}}}`)
	f.Add(`Row: 0 result={"status":"success","result":" [{\"packageName\":\"a\"}]"}`)
	f.Fuzz(func(t *testing.T, output string) {
		value, _ := parsePortalReply(output)
		parseLabels(value)
		windows, err := parsePortalState(value)
		if err != nil {
			return
		}
		for _, element := range screenOf(windows).Elements {
			if element.Password && element.Text != "" {
				t.Errorf("element %+v shows a password", element)
			}
		}
	})
}

func FuzzAppiumReply(f *testing.F) {
	f.Add(500, []byte(`{"sessionId":null,"value":{"error":"unknown error","message":"x"}}`))
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		if _, err := parseAppiumReply(status, body); err == nil && status != http.StatusOK {
			t.Errorf("status %d passed for success", status)
		}
	})
}
