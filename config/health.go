package config

import (
	"cmp"
	"fmt"
	"time"
)

func (c Config) validHealth() error {
	return cmp.Or(
		limit("max_temperature", c.MaxTemperature, 20, 80, "degrees Celsius"),
		limit("min_battery", c.MinBattery, 1, 90, "a percentage"),
		limit("min_storage_mb", c.MinStorageMB, 1, 1_000_000, "megabytes"),
		limit("reboots_per_hour", c.RebootsPerHour, 1, 1000, "a number"),
		clock("probe_interval", c.ProbeInterval, time.Hour),
		clockOrOff("recovery_delay", c.RecoveryDelay, time.Hour),
		clockOrOff("drain_timeout", c.DrainTimeout, 24*time.Hour),
	)
}

func limit(key string, value, least, most int, unit string) error {
	if value != 0 && (value < least || value > most) {
		return fmt.Errorf("%s is %d; give %s from %d to %d, or 0 to turn it off", key, value, unit, least, most)
	}
	return nil
}

func clockOrOff(key string, value, longest time.Duration) error {
	if err := clock(key, value, longest); err != nil && value != 0 {
		return fmt.Errorf("%w, or 0 to turn it off", err)
	}
	return nil
}
