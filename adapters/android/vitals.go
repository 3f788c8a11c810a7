package android

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// Vitals implements adapters.VitalsReader.
func (d *device) Vitals(ctx context.Context) (adapters.Vitals, error) {
	report, err := d.ask(ctx, adb.Cmd("dumpsys battery"))
	if err != nil {
		return adapters.Vitals{}, err
	}
	return parseBattery(report), nil
}

func parseBattery(report string) adapters.Vitals {
	// Vendors add blocks before and after the standard one, and repeat its keys.
	if _, standard, found := strings.Cut(report, "Current Battery Service state:"); found {
		report = standard
	}
	values := map[string]string{}
	for line := range strings.Lines(report) {
		key, value, _ := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		values[key] = cmp.Or(values[key], strings.TrimSpace(value))
	}
	var vitals adapters.Vitals
	if values["present"] == "false" {
		return vitals
	}
	level, err := strconv.ParseInt(values["level"], 10, 24)
	scale, _ := strconv.ParseInt(cmp.Or(values["scale"], "100"), 10, 24)
	if err == nil && scale > 0 && 0 <= level && level <= scale {
		vitals.Battery = new(int(level * 100 / scale))
	}
	if tenths, err := strconv.Atoi(values["temperature"]); err == nil {
		vitals.Temperature = new(float64(tenths) / 10)
	}
	return vitals
}
