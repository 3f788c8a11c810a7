package network

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var statusType = flow.Type{
	Name: "ACTION_NETWORK_STATUS", Category: category, Summary: "Reads whether and how the phone is connected.",
	Params: []flow.Param{{Name: "action", Kind: flow.ChoiceParam, Choices: []string{"status", "ip", "all"}, Default: "status", Doc: "ip and all add the addresses."}},
	Outputs: []flow.Output{
		{Name: "network_connected", Kind: flow.BoolKind, Doc: "Whether it has a default network."},
		{Name: "network_type", Kind: flow.StringKind, Doc: "wifi, cellular, ethernet, other or none."},
		{Name: "wifi_ip", Kind: flow.StringKind, Doc: "The IPv4 address on Wi-Fi, or empty."},
		{Name: "mobile_ip", Kind: flow.StringKind, Doc: "The first IPv4 address of any kind but loopback, or empty."},
	},
	Success: "network_success", Error: "network_error",
	Android:   flow.Standing{Note: "dumpsys connectivity, and ip."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "hidumper tells whether it is connected. The type is inferred from which interfaces ifconfig shows with an address."},
	Run:       func(ctx context.Context, v *flow.Visit) error { return v.Report(readStatus(ctx, v)) },
}

var (
	defaultNetwork = regexp.MustCompile(`(?s)Active default network: (\w+)(.*)`)
	transports     = regexp.MustCompile(`Transports: ([\w|]+)`)
	harmonyState   = regexp.MustCompile(`ConnStat: (\d)`)
	// Either tool lists the loopback address, which tells its output from any other.
	interfaceList = regexp.MustCompile(`(?s)^(.*127\.0\.0\.1.*)$`)
	ipAddress     = regexp.MustCompile(`(?m)^\d+: (\S+)\s+inet ([\d.]+)`)
	ifconfigEntry = regexp.MustCompile(`(?m)^(\S+)\s+Link encap.*\n\s+inet addr:([\d.]+)`)
)

func readStatus(ctx context.Context, v *flow.Visit) error {
	action, err := tool.Choice(v, "action")
	if err != nil {
		return err
	}
	readType := androidType
	if tool.OnHarmony(v) {
		readType = harmonyType
	}
	kind, err := readType(ctx, v)
	if err != nil {
		return err
	}
	v.Set("network_connected", flow.Bool(kind != "none"))
	if v.Set("network_type", flow.String(kind)); action == "status" {
		return nil
	}
	found, err := readAddresses(ctx, v)
	if err == nil {
		v.Set("wifi_ip", flow.String(found.on("wlan")))
		v.Set("mobile_ip", flow.String(found.on("")))
	}
	return err
}

func androidType(ctx context.Context, v *flow.Visit) (string, error) {
	groups, err := tool.Read(ctx, v, defaultNetwork, "dumpsys", "connectivity")
	if err != nil || groups[0] == "none" {
		return "none", err
	}
	for line := range strings.Lines(groups[1]) {
		if found := transports.FindStringSubmatch(line); found != nil && strings.Contains(line, "network{"+groups[0]+"}") {
			for _, kind := range []string{"wifi", "cellular", "ethernet"} {
				if slices.Contains(strings.Split(found[1], "|"), strings.ToUpper(kind)) {
					return kind, nil
				}
			}
		}
	}
	return "other", nil
}

func harmonyType(ctx context.Context, v *flow.Visit) (string, error) {
	groups, err := tool.Read(ctx, v, harmonyState, "hidumper", "-s", "NetConnManager")
	if err != nil || groups[0] == "0" {
		return "none", err
	}
	found, _ := readAddresses(ctx, v) // without them it is connected all the same
	for _, link := range [][2]string{{"eth", "ethernet"}, {"wlan", "wifi"}, {"rmnet", "cellular"}} {
		if found.on(link[0]) != "" {
			return link[1], nil
		}
	}
	return "other", nil
}

// addresses hold a match, an interface's name and its IPv4 address.
type addresses [][]string

func readAddresses(ctx context.Context, v *flow.Visit) (addresses, error) {
	words, entry := []string{"ip", "-o", "-4", "addr"}, ipAddress
	if tool.OnHarmony(v) {
		words, entry = []string{"ifconfig"}, ifconfigEntry
	}
	groups, err := tool.Read(ctx, v, interfaceList, words...)
	return entry.FindAllStringSubmatch(cmp.Or(groups...), -1), err
}

// on returns the first address of the interfaces whose names begin so.
func (a addresses) on(prefix string) string {
	for _, entry := range a {
		if strings.HasPrefix(entry[1], prefix) && !strings.HasPrefix(entry[2], "127.") {
			return entry[2]
		}
	}
	return ""
}
