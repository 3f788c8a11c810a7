package android

import (
	"cmp"
	"context"
	"math"
	"regexp"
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
	vitals := parseBattery(report)
	report, err = d.ask(ctx, adb.Cmd("df", "-k", "/data"))
	vitals.FreeStorage = parseFreeStorage(report)
	return vitals, err
}

// storageRow matches size, used and available. Old phones give units, and a long name wraps the row.
var storageRow = regexp.MustCompile(`(?m)^\S*(?:[ \t]+[\d.]+[KMGT]?){2}[ \t]+(\d{1,12}(?:\.\d+)?)([KMGT]?)[ \t]`)

func parseFreeStorage(report string) *int64 {
	_, table, _ := strings.Cut(report, "Filesystem")
	m := storageRow.FindStringSubmatch(table)
	if m == nil {
		return nil
	}
	amount, _ := strconv.ParseFloat(m[1], 64)
	free := amount * float64(int64(1024)<<(10*strings.Index("KMGT", m[2])))
	if free >= math.MaxInt64 {
		return nil
	}
	return new(int64(free))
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
