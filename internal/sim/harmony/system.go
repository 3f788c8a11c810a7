package harmony

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) param(_ context.Context, p *shell.Process) error {
	if p.Arg(0) != "get" {
		return report(p, "Set parameter "+p.Arg(1)+" "+p.Arg(2)+" fail! errNum is:1001!")
	}
	parameters := map[string]string{
		"const.product.name":             s.spec.Model,
		"const.product.model":            s.spec.Model,
		"const.product.brand":            s.spec.Maker,
		"const.product.manufacturer":     s.spec.Maker,
		"const.product.devicetype":       "phone",
		"const.product.software.version": s.spec.Model + " " + s.spec.Build,
		"const.product.cpu.abilist":      "arm64-v8a",
		"const.product.os.dist.name":     "HarmonyOS",
		"const.product.os.dist.version":  s.spec.Release,
		"const.ohos.apiversion":          strconv.Itoa(s.spec.API),
		"const.ohos.fullname":            "OpenHarmony-" + s.spec.Build,
		"persist.global.language":        s.spec.Say("en-Latn-US", "zh-Hans"),
		"persist.global.locale":          s.spec.Say("en-Latn-US", "zh-Hans-CN"),
		"bootevent.boot.completed":       strconv.FormatBool(!s.starting()),
	}
	if len(p.Args) == 1 {
		for _, name := range slices.Sorted(maps.Keys(parameters)) {
			p.Printf("    %s = %s \n", name, parameters[name])
		}
		return nil
	}
	if value, set := parameters[p.Arg(1)]; set {
		return report(p, value+" ")
	}
	return report(p, `Get parameter "`+p.Arg(1)+`" fail! errNum is:106!`)
}

func (s *System) df(_ context.Context, p *shell.Process) error {
	vitals := s.handset.Vitals()
	total, free := vitals.StorageTotal/1024, vitals.StorageFree/1024
	p.Printf("Filesystem                  1K-blocks      Used Available Use%% Mounted on\n")
	p.Printf("/dev/block/by-name/userdata %9d %9d %9d %3d%% /data\n", total, total-free, free, 100*(total-free)/max(1, total))
	return nil
}

func (s *System) pidof(_ context.Context, p *shell.Process) error {
	pid := s.handset.PID(p.Arg(0))
	if pid == 0 {
		return shell.Status(1)
	}
	return report(p, strconv.Itoa(pid))
}

func date(_ context.Context, p *shell.Process) error {
	now := time.Now().UTC()
	if len(p.Args) == 0 {
		return report(p, now.Format(time.UnixDate))
	}
	format, ok := strings.CutPrefix(p.Arg(0), "+")
	if !ok {
		return p.Fail(1, "date: bad date '%s'", p.Arg(0))
	}
	pairs := []string{"%s", strconv.FormatInt(now.Unix(), 10)}
	for verb, layout := range map[string]string{"%Y": "2006", "%m": "01", "%d": "02", "%H": "15", "%M": "04", "%S": "05", "%z": "-0700", "%Z": "MST"} {
		pairs = append(pairs, verb, now.Format(layout))
	}
	return report(p, strings.NewReplacer(pairs...).Replace(format))
}
