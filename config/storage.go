package config

import (
	"cmp"
	"fmt"
	"time"
)

func (c Config) validStorage() error {
	if c.Retention != 0 && c.Retention < time.Second {
		return fmt.Errorf("retention is %s; give a time like 30d or 12h, or 0 to keep everything", c.Retention)
	}
	return cmp.Or(
		limit("disk_cap_mb", c.DiskCapMB, 1, 1_000_000_000, "megabytes"),
		limit("min_free_disk_mb", c.MinFreeDiskMB, 1, 1_000_000_000, "megabytes"),
	)
}
