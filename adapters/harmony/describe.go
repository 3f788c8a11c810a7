package harmony

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var (
	udidLine    = regexp.MustCompile(`(?m)(?:^|:)[ \t]*([[:xdigit:]]{16,128})\s*$`)
	bootIDLine  = regexp.MustCompile(`(?m)^([[:xdigit:]]{8}(?:-[[:xdigit:]]+){4})\s*$`)
	version     = regexp.MustCompile(`\d+\.\d+(?:\.\d+)?`)
	languageTag = regexp.MustCompile(`^[a-z]{2,3}(?:-\w+)*`)
	// notValue matches warnings and complaints. The values that we read have no colon.
	notValue = regexp.MustCompile(`(?i):|fail!|^\[|not found|unknown command|^default$`)
)

// Describe implements adapters.Device. hdc calls a phone connected long before
// its interface is up, so Describe fails until a dump works or the phone is seen to sleep.
func (d *device) Describe(ctx context.Context) (adapters.Info, error) {
	q := inquiry{device: d}
	info := adapters.Info{
		HardwareID: parseUDID(q.ask(ctx, hdc.Cmd("bm get --udid"))),
		BootID:     submatch(bootIDLine, q.ask(ctx, hdc.Cmd("cat", "/proc/sys/kernel/random/boot_id"))),
		Model:      q.parameter(ctx, "const.product.model", "const.product.name"),
		OS:         parseVersion(q.parameter(ctx, "const.product.software.version", "const.ohos.fullname")),
		Locale:     parseLocale(q.parameter(ctx, "persist.global.locale", "persist.global.language", "const.global.locale")),
	}
	info.API, _ = strconv.Atoi(q.parameter(ctx, "const.ohos.apiversion"))
	has := q.extras(ctx, info.Model)
	if q.err != nil {
		return adapters.Info{}, q.err
	}
	d.extras.set(has)
	d.turn.set(d.turns.share(info, d.turn.get()))
	if _, err := d.look(ctx); err != nil && !errors.Is(err, adapters.ErrAsleep) {
		return adapters.Info{}, err
	}
	return info, nil
}

// An inquiry is a series of questions that stops at the first error.
type inquiry struct {
	device *device
	err    error
}

func (q *inquiry) ask(ctx context.Context, command hdc.Command) (output string) {
	if q.err == nil {
		output, q.err = q.device.ask(ctx, command)
	}
	return head(output)
}

// parameter returns the first of the named system parameters that is set.
func (q *inquiry) parameter(ctx context.Context, names ...string) string {
	for _, name := range names {
		if value := parseParameter(q.ask(ctx, hdc.Cmd("param get", name))); value != "" {
			return value
		}
	}
	return ""
}

func parseParameter(output string) string {
	for line := range strings.Lines(output) {
		if value := strings.TrimSpace(line); value != "" && len(value) <= 128 && !notValue.MatchString(value) {
			return strings.ToValidUTF8(value, "")
		}
	}
	return ""
}

func parseUDID(output string) string {
	udid := submatch(udidLine, output)
	if udid == "" || strings.Trim(udid, udid[:1]) == "" {
		return ""
	}
	return udid
}

// parseVersion finds "5.0.0" in "ALN-AL00 5.0.0.26(SP8C00E25R4P6)".
func parseVersion(software string) string { return version.FindString(software) }

// parseLocale drops the script of "zh-Hans-CN", so that one selector fits both platforms.
func parseLocale(value string) string {
	parts := strings.Split(languageTag.FindString(strings.ReplaceAll(value, "_", "-")), "-")
	if len(parts) > 2 && len(parts[1]) == len("Hans") {
		return parts[0] + "-" + parts[2]
	}
	return strings.Join(parts, "-")
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
