package readings

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var deviceInfo = flow.Type{
	Name: "ACTION_GET_DEVICE_INFO", Category: category,
	Summary: "Reads the phone's model, release and screen.",
	Outputs: []flow.Output{
		{Name: "device_model", Kind: flow.StringKind, Doc: "Such as `Pixel 5`."},
		{Name: "device_manufacturer", Kind: flow.StringKind, Doc: "Who made it."},
		{Name: "device_brand", Kind: flow.StringKind, Doc: "The name that it is sold under."},
		{Name: "device_android_version", Kind: flow.StringKind, Doc: "Such as `14`."},
		{Name: "device_sdk", Kind: flow.IntKind, Doc: "The API level."},
		{Name: "device_screen_width", Kind: flow.IntKind, Doc: "In pixels."},
		{Name: "device_screen_height", Kind: flow.IntKind, Doc: "In pixels."},
		{Name: "device_density", Kind: flow.DoubleKind, Doc: "Dots per inch, divided by 160."},
	},
	Success: "device_success", Error: "device_error",
	Android:   flow.Standing{Note: "`getprop` and `wm`. The size is that of the whole display, however it is turned."},
	HarmonyOS: flow.Standing{Note: "`param get` and `hidumper`. The version and API level are those of HarmonyOS."},
	Run:       reported(readDeviceInfo),
}

var (
	// An override follows the physical value, and is what apps see.
	displaySize    = regexp.MustCompile(`(?s).*(?:Physical|Override) size: (\d+)x(\d+)`)
	displayDensity = regexp.MustCompile(`(?s).*(?:Physical|Override) density: (\d+)`)
	harmonyDisplay = regexp.MustCompile(`(?ms)^Density: *([\d.]+).*?^Bounds<L,T,W,H>: *\d+, *\d+, *(\d+), *(\d+)`)
)

func readDeviceInfo(ctx context.Context, v *flow.Visit) error {
	env, prefix := v.Environment(), "ro.product."
	if tool.OnHarmony(v) {
		prefix = "const.product."
	}
	v.Set("device_model", flow.String(env.Info.Model))
	v.Set("device_android_version", flow.String(env.Info.OS))
	v.Set("device_sdk", flow.Int(env.Info.API))
	for _, name := range []string{"manufacturer", "brand"} {
		value, err := phoneread.Property(ctx, v.Query, env.Platform, prefix+name)
		if err != nil {
			return err
		}
		v.Set("device_"+name, flow.String(value))
	}
	size, density, err := readDisplay(ctx, v)
	if err != nil {
		return err
	}
	v.Set("device_screen_width", flow.Int(whole(size[0])))
	v.Set("device_screen_height", flow.Int(whole(size[1])))
	v.Set("device_density", flow.Double(density))
	return nil
}

func readDisplay(ctx context.Context, v *flow.Visit) (size []string, density float64, err error) {
	if tool.OnHarmony(v) {
		found, err := phoneread.Find(ctx, v.Query, "hidumper -s DisplayManagerService -a -a", harmonyDisplay, "its screen's size")
		if err != nil {
			return nil, 0, err
		}
		return found[1:], decimal(found[0]), nil
	}
	if size, err = phoneread.Find(ctx, v.Query, "wm size", displaySize, "its screen's size"); err != nil {
		return nil, 0, err
	}
	dots, err := phoneread.Find(ctx, v.Query, "wm density", displayDensity, "its screen's density")
	if err != nil {
		return nil, 0, err
	}
	return size, decimal(dots[0]) / 160, nil
}

var storageInfo = flow.Type{
	Name: "ACTION_GET_STORAGE_INFO", Category: category,
	Summary: "Reads how full the phone's own storage is.",
	Outputs: []flow.Output{
		{Name: "storage_total", Kind: flow.IntKind, Doc: "In bytes."},
		{Name: "storage_available", Kind: flow.IntKind, Doc: "In bytes."},
		{Name: "storage_used", Kind: flow.IntKind, Doc: "The total less what is available."},
		{Name: "storage_available_percent", Kind: flow.IntKind, Doc: "Rounded down."},
	},
	Success: "storage_success", Error: "storage_error",
	Android:   flow.Standing{Note: "`df -k /data`."},
	HarmonyOS: flow.Standing{Note: "`df -k /data`."},
	Run:       reported(readStorage),
}

// storageRow matches size, used and available. Old phones give units, and a long name wraps the row.
var storageRow = regexp.MustCompile(`(?m)^\S*[ \t]+([1-9]\d{0,11}(?:\.\d+)?)([KMGT]?)[ \t]+[\d.]+[KMGT]?[ \t]+(\d{1,12}(?:\.\d+)?)([KMGT]?)[ \t]`)

func readStorage(ctx context.Context, v *flow.Visit) error {
	row, err := phoneread.Find(ctx, v.Query, "df -k /data", storageRow, "its storage")
	if err != nil {
		return err
	}
	bytes := func(amount, unit string) int64 {
		return int64(decimal(amount) * float64(int64(1024)<<(10*strings.Index("KMGT", unit))))
	}
	total, available := bytes(row[0], row[1]), bytes(row[2], row[3])
	v.Set("storage_total", flow.Int(total))
	v.Set("storage_available", flow.Int(available))
	v.Set("storage_used", flow.Int(total-available))
	v.Set("storage_available_percent", flow.Int(available*100/total))
	return nil
}

var setting = flow.Type{
	Name: "ACTION_GET_SETTING", Category: category,
	Summary: "Reads one of Android's settings. One that is absent reports false.",
	Params: []flow.Param{
		{Name: "key", Required: true, Doc: "Such as `screen_brightness`."},
		{Name: "namespace", Kind: flow.ChoiceParam, Default: "system", Choices: []string{"system", "global", "secure"}, Doc: "The table that holds it."},
	},
	Result: flow.Output{Name: "setting_value", Kind: flow.StringKind, Doc: "Unset if the setting is absent."},
	Outputs: []flow.Output{
		{Name: "setting_key", Kind: flow.StringKind, Doc: "The key that was asked for."},
		{Name: "setting_namespace", Kind: flow.StringKind, Doc: "The table that was asked."},
	},
	Success: "setting_success", Error: "setting_error",
	Android:   flow.Standing{Note: "`settings get`."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that reads settings."},
	Run:       reported(readSetting),
}

func readSetting(ctx context.Context, v *flow.Visit) error {
	key, namespace := strings.TrimSpace(v.Text("key")), v.Choice("namespace")
	v.Set("setting_key", flow.String(key))
	v.Set("setting_namespace", flow.String(namespace))
	v.SetResult(flow.Value{})
	switch {
	case !slices.Contains(v.Type.Param("namespace").Choices, namespace):
		return tool.Unknown(v, "namespace")
	case key == "" || key[0] == '-':
		return fmt.Errorf("key is %.40q: give a setting's name, such as screen_brightness", key)
	}
	reply, err := phoneread.Ask(ctx, v.Query, flow.Command("settings", "get", namespace, key))
	switch value, answered := reply.Value(); {
	case err != nil:
		return err
	case !answered:
		return reply.Lacks("its settings")
	case value == "null":
		return fmt.Errorf("the phone has no %s setting %.80q: check the key and the namespace", namespace, key)
	default:
		v.SetResult(flow.String(value))
		return nil
	}
}

var traffic = flow.Type{
	Name: "ACTION_GET_TRAFFIC", Category: category,
	Summary: "Reads how much the phone has received and sent since it started.",
	Result:  flow.Output{Name: "traffic_summary", Kind: flow.StringKind, Doc: "The three counts, for people."},
	Outputs: []flow.Output{
		{Name: "traffic_rx", Kind: flow.IntKind, Doc: "Bytes received."},
		{Name: "traffic_tx", Kind: flow.IntKind, Doc: "Bytes sent."},
		{Name: "traffic_total", Kind: flow.IntKind, Doc: "Their sum."},
	},
	Success: "traffic_success", Error: "traffic_error",
	Android: netDevStanding, HarmonyOS: netDevStanding,
	Run: reported(readTraffic),
}

var (
	netDevStanding = flow.Standing{Note: "The sum of `/proc/net/dev`, which is approximate: a link that was removed no longer counts."}
	netDevRow      = regexp.MustCompile(`(?m)^ *([^\s:]+): *(\d+)(?: +\d+){7} +(\d+)`)
	// countedElsewhere are loopback, tunnels, and the modem link that carries the mobile ones.
	countedElsewhere = regexp.MustCompile(`^(?:lo$|v4-|tun|ipsec|rmnet_(?:ipa|mhi)|ifb)`)
)

func readTraffic(ctx context.Context, v *flow.Visit) error {
	reply, err := phoneread.Ask(ctx, v.Query, "cat /proc/net/dev")
	if err != nil {
		return err
	}
	rows := netDevRow.FindAllStringSubmatch(reply.Text, -1)
	if rows == nil {
		return reply.Lacks("its traffic")
	}
	var received, sent int64
	for _, row := range rows {
		if !countedElsewhere.MatchString(row[1]) {
			received, sent = received+whole(row[2]), sent+whole(row[3])
		}
	}
	v.Set("traffic_rx", flow.Int(received))
	v.Set("traffic_tx", flow.Int(sent))
	v.Set("traffic_total", flow.Int(received+sent))
	v.SetResult(flow.String(fmt.Sprintf("rx=%s tx=%s total=%s", amount(received), amount(sent), amount(received+sent))))
	return nil
}

func amount(bytes int64) string {
	for i, unit := range []string{"GB", "MB", "KB"} {
		if size := int64(1) << (30 - 10*i); bytes >= size {
			return fmt.Sprintf("%.2f%s", float64(bytes)/float64(size), unit)
		}
	}
	return fmt.Sprintf("%dB", bytes)
}
