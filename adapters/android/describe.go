package android

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

var (
	propertyLine = regexp.MustCompile(`(?m)^\[([^\]\n]+)\]: \[(.*)\]$`)
	bootIDLine   = regexp.MustCompile(`(?m)^[[:xdigit:]]{8}(?:-[[:xdigit:]]+){4}$`)
	// placeholderSerial matches serials that makers and emulators give to many phones.
	placeholderSerial = regexp.MustCompile(`(?i)^(?:0?123456789?0?(?:abcdefg?)?|0+|1+|f+|\?+|unknown|null|none|default|android|emulator\d+x.*)$`)
)

// Describe implements adapters.Device. It also starts the phone's backend, and waits a while for it.
func (d *device) Describe(ctx context.Context) (adapters.Info, error) {
	properties, err := d.properties(ctx)
	if err != nil {
		return adapters.Info{}, err
	}
	if err := d.checkBooted(ctx, properties); err != nil {
		return adapters.Info{}, err
	}
	info := infoFrom(properties)
	if info.BootID, err = d.insist(ctx, adb.Cmd("cat", "/proc/sys/kernel/random/boot_id"), bootIDLine.FindString); err != nil {
		return adapters.Info{}, err
	}
	if err := d.learnPrograms(ctx); err != nil {
		return adapters.Info{}, err
	}
	for _, learn := range []func(context.Context) error{d.learnUser, d.learnKeyboard} {
		if err := d.optionally(ctx, learn); err != nil {
			return adapters.Info{}, err
		}
	}
	d.facts.update(func() { d.facts.api = info.API })
	if err := d.startBackend(ctx, info); err != nil {
		return adapters.Info{}, err
	}
	return info, nil
}

// checkBooted fails only on a sign of booting, never because a phone will not tell.
func (d *device) checkBooted(ctx context.Context, properties map[string]string) error {
	completed, told := properties["sys.boot_completed"]
	for name := range properties {
		// A phone that lists its services would list the property too, had it been set.
		told = told || strings.HasPrefix(name, "init.svc.")
	}
	if told && completed != "1" {
		return stillBooting.err
	}
	// The property can be set before the package service answers.
	return d.optionally(ctx, func(ctx context.Context) error {
		answer, err := d.ask(ctx, adb.Cmd("pm path", "android"))
		if stillBooting.output.MatchString(answer) {
			return stillBooting.err
		}
		return err
	})
}

const identityAttempts = 3

// insist asks until read finds something in the answer, because one lost answer
// would otherwise cost the phone its identity. It is empty if the phone will not tell.
func (d *device) insist(ctx context.Context, command adb.Command, read func(answer string) string) (string, error) {
	for attempt := 1; ; attempt++ {
		var answer string
		err := d.optionally(ctx, func(ctx context.Context) (err error) {
			answer, err = d.ask(ctx, command)
			return err
		})
		if found := read(answer); err != nil || found != "" || notFound.MatchString(answer) || attempt == identityAttempts {
			return found, err
		}
		if err := pause(ctx, d.pace.settle); err != nil {
			return "", err
		}
	}
}

func (d *device) properties(ctx context.Context) (map[string]string, error) {
	listing, err := d.insist(ctx, adb.Cmd("getprop"), func(answer string) string {
		return strings.Join(propertyLine.FindAllString(answer, -1), "\n")
	})
	properties := parseProperties(listing)
	if err != nil || len(properties) > 0 {
		return properties, err
	}
	// A phone that will not list its properties may still give them by name.
	if properties["ro.serialno"], err = d.insist(ctx, adb.Cmd("getprop", "ro.serialno"), parseProperty); err != nil {
		return nil, err
	}
	return properties, d.optionally(ctx, func(ctx context.Context) error {
		for _, name := range []string{"ro.product.model", "ro.build.version.release", "ro.build.version.sdk", "persist.sys.locale", "ro.product.locale"} {
			answer, err := d.ask(ctx, adb.Cmd("getprop", name))
			if err != nil {
				return err
			}
			properties[name] = parseProperty(answer)
		}
		return nil
	})
}

func parseProperty(answer string) string {
	for line := range strings.Lines(answer) {
		// Warnings and the shell's complaints have a colon; these values do not.
		if value := strings.TrimSpace(line); value != "" && !strings.Contains(value, ":") {
			return value
		}
	}
	return ""
}

// parseProperties skips values that span lines, as none of those is needed.
func parseProperties(listing string) map[string]string {
	properties := map[string]string{}
	for _, m := range propertyLine.FindAllStringSubmatch(listing, -1) {
		if _, repeated := properties[m[1]]; !repeated {
			properties[m[1]] = strings.TrimSpace(m[2])
		}
	}
	return properties
}

func infoFrom(properties map[string]string) adapters.Info {
	languageTag := func(language, region string) string {
		return strings.Trim(properties[language]+"-"+properties[region], "-")
	}
	locale := cmp.Or(properties["persist.sys.locale"], languageTag("persist.sys.language", "persist.sys.country"),
		properties["ro.product.locale"], languageTag("ro.product.locale.language", "ro.product.locale.region"))
	info := adapters.Info{
		Model:  properties["ro.product.model"],
		OS:     properties["ro.build.version.release"],
		Locale: strings.ReplaceAll(locale, "_", "-"),
	}
	info.API, _ = strconv.Atoi(properties["ro.build.version.sdk"])
	if serial := cmp.Or(properties["ro.serialno"], properties["ro.boot.serialno"]); !placeholderSerial.MatchString(serial) {
		info.HardwareID = serial
	}
	return info
}
