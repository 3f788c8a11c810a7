package android

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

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
