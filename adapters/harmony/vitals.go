package harmony

import (
	"context"
	"regexp"
	"strconv"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var (
	// capacityLine holds the percentage. "batteryLevel" is a grade.
	capacityLine    = regexp.MustCompile(`(?m)^\s*capacity: *(\d{1,3})\s*$`)
	temperatureLine = regexp.MustCompile(`(?m)^\s*temperature: *(-?\d{1,4})\s*$`)
	noBatteryLine   = regexp.MustCompile(`(?m)^\s*present: *0\b`)
	availableColumn = regexp.MustCompile(`\s(\d{1,15})\s+\d+%\s+/`)
)

// Vitals implements adapters.VitalsReader.
func (d *device) Vitals(ctx context.Context) (adapters.Vitals, error) {
	q := d.inquire()
	vitals := parseBattery(q.ask(ctx, hdc.Cmd("hidumper -s BatteryService -a -i")))
	vitals.FreeStorage = parseFreeStorage(q.ask(ctx, hdc.Cmd("df -k /data")))
	if q.err != nil {
		return adapters.Vitals{}, q.err
	}
	return vitals, nil
}

func parseBattery(report string) adapters.Vitals {
	var vitals adapters.Vitals
	if noBatteryLine.MatchString(report) {
		return vitals
	}
	if percent, err := strconv.Atoi(submatch(capacityLine, report)); err == nil && percent <= 100 {
		vitals.Battery = &percent
	}
	if tenths, err := strconv.Atoi(submatch(temperatureLine, report)); err == nil {
		vitals.Temperature = new(float64(tenths) / 10)
	}
	return vitals
}

func parseFreeStorage(report string) *int64 {
	kibibytes, err := strconv.ParseInt(submatch(availableColumn, report), 10, 64)
	if err != nil {
		return nil
	}
	return new(kibibytes << 10)
}
