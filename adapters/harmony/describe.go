package harmony

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var (
	udidLine    = regexp.MustCompile(`(?m)(?:^|:)[ \t]*([[:xdigit:]]{16,128})\s*$`)
	bootIDLine  = regexp.MustCompile(`(?m)^([[:xdigit:]]{8}(?:-[[:xdigit:]]+){4})\s*$`)
	version     = regexp.MustCompile(`\d+\.\d+(?:\.\d+)?`)
	languageTag = regexp.MustCompile(`^[a-z]{2,3}(?:-\w+)*`)
	anyAnswer   = regexp.MustCompile(`\S`)
	// notValue matches warnings and complaints. The values that we read have no colon.
	notValue = regexp.MustCompile(`(?i):|fail!|^\[|not found|unknown command|^default$`)
)

// Describe implements adapters.Device. hdc calls a phone connected long before
// its interface is up, so Describe fails until a dump works or the phone is seen to sleep.
func (d *device) Describe(ctx context.Context) (adapters.Info, error) {
	q := d.inquire()
	info := adapters.Info{
		HardwareID: parseUDID(q.insist(ctx, hdc.Cmd("bm get --udid"), udidLine)),
		BootID:     submatch(bootIDLine, q.insist(ctx, hdc.Cmd("cat", "/proc/sys/kernel/random/boot_id"), bootIDLine)),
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

const (
	questionTimeout  = 5 * time.Second
	questionAttempts = 3
	questionPause    = 100 * time.Millisecond
	// maxHangs is how often one command may run out of time before it is asked no more.
	maxHangs = 2
)

// An inquiry is a series of questions that the driver can do without. It stops at the first error.
type inquiry struct {
	device *device
	hangs  map[string]int // by command name
	err    error
}

func (d *device) inquire() *inquiry { return &inquiry{device: d, hangs: map[string]int{}} }

// ask repeats a question that gets no answer.
func (q *inquiry) ask(ctx context.Context, command hdc.Command) string {
	return q.insist(ctx, command, anyAnswer)
}

// insist asks until the answer is as expected, because one lost answer would
// otherwise cost the phone its identity. Only "not found" is final.
func (q *inquiry) insist(ctx context.Context, command hdc.Command, expected *regexp.Regexp) (output string) {
	for attempt := 1; q.err == nil && q.hangs[command.Name()] < maxHangs; attempt++ {
		output = q.askOnce(ctx, command)
		if q.err != nil || expected.MatchString(output) || notFound.MatchString(output) || attempt == questionAttempts {
			break
		}
		q.err = hdc.Pause(ctx, questionPause)
	}
	return output
}

// askOnce takes running out of time for no answer, as long as the phone answers something else.
func (q *inquiry) askOnce(ctx context.Context, command hdc.Command) string {
	brief, cancel := context.WithTimeout(ctx, min(q.device.timeout, questionTimeout))
	defer cancel()
	result, err := q.device.shell(brief, 0, command)
	switch {
	case err == nil:
		return head(result.Text())
	case brief.Err() != nil && ctx.Err() == nil:
		q.hangs[command.Name()]++
		_, q.err = q.device.ask(ctx, hdc.Cmd("echo", "ok"))
	case !errors.Is(err, hdc.ErrRefused):
		q.err = err
	}
	return ""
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
