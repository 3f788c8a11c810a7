package android

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func TestProbesThatAPhoneLacksFailSoftly(t *testing.T) {
	for _, oldShell := range []bool{false, true} {
		phone := (&fakeServer{oldShell: oldShell, phone: answers(nil)}).device(t)
		if info, err := phone.Describe(t.Context()); err != nil || info != (adapters.Info{}) {
			t.Errorf("Describe = %+v, %v", info, err)
		}
		if vitals, err := phone.(adapters.VitalsReader).Vitals(t.Context()); err != nil || vitals != (adapters.Vitals{}) {
			t.Errorf("Vitals = %+v, %v", vitals, err)
		}
		if _, err := phone.Apps(t.Context()); !errors.Is(err, adapters.ErrUnsupported) {
			t.Errorf("Apps = %v", err)
		}
		if _, err := phone.Screenshot(t.Context()); !errors.Is(err, adapters.ErrUnsupported) {
			t.Errorf("Screenshot = %v", err)
		}
	}
}

func TestDescribeAsksByNameAndDropsAPlaceholderSerial(t *testing.T) {
	const bootID = "0a1b2c3d-0000-4000-8000-0123456789ab"
	values := map[string]string{
		"getprop ro.serialno": "0123456789ABCDEF", "getprop ro.product.model": "WARNING: linker: noise\r\nPixel 7",
		"getprop ro.build.version.sdk": "34", "getprop ro.product.locale": "zh_CN", "cat /proc/sys/kernel/random/boot_id": bootID,
	}
	phone := (&fakeServer{phone: func(command string) reply { return reply{out: values[command] + "\r\n"} }}).device(t)
	want := adapters.Info{BootID: bootID, Model: "Pixel 7", API: 34, Locale: "zh-CN"}
	if info, err := phone.Describe(t.Context()); err != nil || info != want {
		t.Errorf("Describe = %+v, %v, want %+v", info, err, want)
	}
}

func TestBatteryIgnoresVendorBlocksAndLookalikeKeys(t *testing.T) {
	vitals := parseBattery("Current Acme Battery Service state:\n  level: 1\nCurrent Battery Service state:\n" +
		"  Capacity level: 3\n  level: 160\n  scale: 200\n  temperature: 315\nHistory:\n  level: 2\n")
	if vitals.Battery == nil || *vitals.Battery != 80 || *vitals.Temperature != 31.5 {
		t.Errorf("vitals = %+v", vitals)
	}
}

func pngOf(t testing.TB, shade uint8) string {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, 2, 2))
	picture.SetGray(0, 0, color.Gray{Y: shade})
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		t.Fatal(err)
	}
	return encoded.String()
}

func TestScreenshotIsAWholePNGOrAnError(t *testing.T) {
	lit, black := pngOf(t, 255), pngOf(t, 0)
	for name, tc := range map[string]struct{ printed, want string }{
		"noise":        {vendorNoise + lit + "done\n", lit},
		"old terminal": {strings.ReplaceAll(lit, "\n", "\r\n"), lit},
		"secure":       {black, black},
		"foldable":     {"[Warning] Multiple displays were found\n" + black, lit},
		"cut short":    {lit[:len(lit)-6], ""},
		"empty":        {"", ""},
	} {
		printed := map[string]string{
			"screencap -p": tc.printed, "screencap -p -d 7": black, "screencap -p -d 8": lit,
			"dumpsys SurfaceFlinger --display-id": "Display 7 (HWC display 0)\nDisplay 8 (HWC display 1)\n",
		}
		got, err := (&fakeServer{phone: func(command string) reply { return reply{out: printed[command]} }}).device(t).Screenshot(t.Context())
		if string(got) != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("%s: Screenshot = %q, %v", name, got, err)
		}
	}
}
