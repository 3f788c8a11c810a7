package android

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// Property returns a system property, or "" if it is not set.
func (s *System) Property(name string) string { return s.properties()[name] }

func (s *System) properties() map[string]string {
	spec := s.handset.Spec()
	if s.Staged(adb.FaultSharedSerial) || s.Staged(adb.FaultSharedSerialNewer) {
		spec.Serial = "0123456789ABCDEF"
	}
	words := strings.Fields(strings.ToLower(spec.Model))
	product, device := strings.Join(words, "_"), strings.Join(words, "")
	properties := map[string]string{
		"ro.serialno":              spec.Serial,
		"ro.boot.serialno":         spec.Serial,
		"ro.product.brand":         spec.Maker,
		"ro.product.manufacturer":  spec.Maker,
		"ro.product.model":         spec.Model,
		"ro.product.name":          product,
		"ro.product.device":        device,
		"ro.product.locale":        spec.Say("en-US", "zh-CN"),
		"ro.product.cpu.abi":       "arm64-v8a",
		"ro.product.cpu.abilist":   "arm64-v8a,armeabi-v7a,armeabi",
		"ro.build.id":              spec.Build,
		"ro.build.type":            "user",
		"ro.build.version.release": spec.Release,
		"ro.build.version.sdk":     strconv.Itoa(s.api),
		"ro.build.fingerprint":     spec.Maker + "/" + product + "/" + device + ":" + spec.Release + "/" + spec.Build + "/1:user/release-keys",
		"persist.sys.timezone":     "GMT",
		"init.svc.bootanim":        "running",
	}
	s.addSIMs(properties)
	if s.booted() {
		properties["sys.boot_completed"], properties["dev.bootcomplete"], properties["init.svc.bootanim"] = "1", "1", "stopped"
	}
	return properties
}

func (s *System) getprop(_ context.Context, p *shell.Process) error {
	properties := s.properties()
	if len(p.Args) > 0 {
		value, ok := properties[p.Arg(0)]
		if !ok {
			value = p.Arg(1)
		}
		p.Printf("%s\n", value)
		return nil
	}
	properties["persist.sys.boot.reason.history"] = "reboot,shell,1700000300\nreboot,ota,1700000000"
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p.Printf("[%s]: [%s]\n", name, properties[name])
	}
	if s.Strikes(faultRepeatedKeys) {
		p.Printf("[vendor.ro.product.model]: [generic]\n[ro.product.model]: [generic]\n[ro.build.version.sdk]: [19]\n")
	}
	return nil
}

func (s *System) wm(_ context.Context, p *shell.Process) error {
	spec, overridden := s.handset.Spec(), s.Staged(faultSizeOverride)
	switch {
	case len(p.Args) > 1:
		return p.Fail(255, "Error: changing the display is not simulated")
	case p.Arg(0) == "size" && overridden:
		p.Printf("Physical size: %dx%d\nOverride size: %dx%d\n", 2*spec.Width, 2*spec.Height, spec.Width, spec.Height)
	case p.Arg(0) == "size":
		p.Printf("Physical size: %dx%d\n", spec.Width, spec.Height)
	case p.Arg(0) == "density" && overridden:
		p.Printf("Physical density: %d\nOverride density: %d\n", 2*spec.Density, spec.Density)
	case p.Arg(0) == "density":
		p.Printf("Physical density: %d\n", spec.Density)
	case p.Arg(0) == "dismiss-keyguard" && s.api >= 23:
		s.handset.DismissLock()
	default:
		return unknownCommand(p)
	}
	return nil
}

func (s *System) df(_ context.Context, p *shell.Process) error {
	vitals := s.handset.Vitals()
	total, free := max(1, vitals.StorageTotal>>10), vitals.StorageFree>>10
	if s.api >= 23 {
		p.Printf("Filesystem       1K-blocks     Used Available Use%% Mounted on\n")
		p.Printf("/dev/block/dm-5  %9d %8d %9d %3d%% /data\n", total, total-free, free, 100*(total-free)/total)
		return nil
	}
	// The old tool knows no options, and takes each for a path.
	p.Printf("Filesystem               Size     Used     Free   Blksize\n")
	for _, option := range parseOptions(p.Args).names() {
		_ = p.Fail(0, "%s: No such file or directory", option)
	}
	gigabytes := func(kilobytes int64) string { return fmt.Sprintf("%.1fG", float64(kilobytes)/(1<<20)) }
	p.Printf("/data                %8s %8s %8s   4096\n", gigabytes(total), gigabytes(total-free), gigabytes(free))
	return nil
}

func date(_ context.Context, p *shell.Process) error {
	now, operand := time.Now().UTC(), parseOptions(p.Args).operand(0)
	format, ok := strings.CutPrefix(operand, "+")
	switch {
	case operand == "":
		p.Printf("%s\n", now.Format("Mon Jan _2 15:04:05 GMT 2006"))
	case !ok:
		return p.Fail(1, "date: cannot set date: Operation not permitted")
	default:
		nanoseconds := fmt.Sprintf("%09d", now.Nanosecond())
		fields := []string{"%%", "%", "%s", strconv.FormatInt(now.Unix(), 10), "%N", nanoseconds, "%3N", nanoseconds[:3], "%Z", "GMT"}
		for field, layout := range map[string]string{
			"%Y": "2006", "%m": "01", "%d": "02", "%H": "15", "%M": "04", "%S": "05", "%F": time.DateOnly, "%T": time.TimeOnly, "%z": "-0700",
		} {
			fields = append(fields, field, now.Format(layout))
		}
		p.Printf("%s\n", strings.NewReplacer(fields...).Replace(format))
	}
	return nil
}

func id(_ context.Context, p *shell.Process) error {
	p.Printf("uid=2000(shell) gid=2000(shell) groups=2000(shell) context=u:r:shell:s0\n")
	return nil
}
