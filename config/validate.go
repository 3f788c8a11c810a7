package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (c Config) validate() error {
	err := cmp.Or(
		required("data_dir", c.DataDir),
		required("host_name", c.HostName),
		c.validDoors(),
		port("temporal_port", c.TemporalPort),
		port("ui_port", c.UIPort),
		port("nats_port", c.NATSPort),
		deviceServer("adb_server", c.ADBServer),
		deviceServer("hdc_server", c.HDCServer),
		oneOf("log_level", c.LogLevel, "debug", "info", "warn", "error"),
		oneOf("log_format", c.LogFormat, "text", "json"),
		clock("heartbeat", c.Heartbeat, time.Minute),
		clock("grace", c.Grace, time.Hour),
		clock("snapshot_age", c.SnapshotAge, time.Hour),
		clock("command_timeout", c.CommandTimeout, 2*time.Minute),
		clock("task_timeout", c.TaskTimeout, 7*24*time.Hour),
		clock("queue_timeout", c.QueueTimeout, 7*24*time.Hour),
		clock("approval_timeout", c.ApprovalTimeout, 24*time.Hour),
		c.validServers(),
		c.validClusters(),
		webURL("trace_url", c.TraceURL),
		webURL("webhook_url", c.WebhookURL),
		c.validAgent(),
		c.validHealth(),
		c.validStorage(),
		validLabels(c.Labels),
		c.validBackends(),
		phoneAddresses("adb_connect", c.ADBConnect),
		phoneAddresses("hdc_connect", c.HDCConnect),
	)
	if err == nil && c.MetricsListen != "" {
		return loopback("metrics_listen", c.MetricsListen)
	}
	return err
}

func required(key, value string) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("%s is empty; give it a value", key)
	}
	return nil
}

func port(key string, number int) error {
	if number < 0 || number > 65535 {
		return fmt.Errorf("%s has port %d; give one up to 65535, or 0 for any free one", key, number)
	}
	return nil
}

func splitAddress(key, address string) (host string, err error) {
	host, portText, splitErr := net.SplitHostPort(address)
	number, numberErr := strconv.Atoi(portText)
	if splitErr != nil || numberErr != nil {
		return "", fmt.Errorf("%s is %q; write it as HOST:PORT", key, address)
	}
	return host, port(key, number)
}

func loopback(key, address string) error {
	host, err := splitAddress(key, address)
	if ip, _ := netip.ParseAddr(host); err == nil && host != "localhost" && !ip.IsLoopback() {
		return fmt.Errorf("%s is %q, which would serve the network without TLS; use an address on 127.0.0.1", key, address)
	}
	return err
}

func deviceServer(key, address string) error {
	if address == Off {
		return nil
	}
	if _, err := splitAddress(key, address); err != nil {
		return fmt.Errorf("%w, or off", err)
	}
	return nil
}

func oneOf(key, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("%s is %q; choose from %s", key, value, strings.Join(choices, ", "))
	}
	return nil
}

func clock(key string, value, longest time.Duration) error {
	const shortest = 50 * time.Millisecond
	if value < shortest || value > longest {
		return fmt.Errorf("%s is %s; give a duration with a unit, from %s to %s", key, value, shortest, longest)
	}
	return nil
}

func clockOrOff(key string, value, longest time.Duration) error {
	if err := clock(key, value, longest); err != nil && value != 0 {
		return fmt.Errorf("%w, or 0 to turn it off", err)
	}
	return nil
}

func limit(key string, value, least, most int, unit string) error {
	if value != 0 && (value < least || value > most) {
		return fmt.Errorf("%s is %d; give %s from %d to %d, or 0 to turn it off", key, value, unit, least, most)
	}
	return nil
}

func webURL(key, address string) error {
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return fmt.Errorf("%s is not a URL; write it like http://127.0.0.1:7470", key)
	}
	return nil
}

func (c Config) validServers() error {
	for _, server := range commaList(c.Server) {
		if err := webURL("server", server); err != nil {
			return err
		}
	}
	return nil
}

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

func (c Config) validStorage() error {
	if c.BuildCacheMB < 1 || c.ParallelInstalls < 1 {
		return fmt.Errorf("build_cache_mb is %d and parallel_installs is %d; give each a number from 1", c.BuildCacheMB, c.ParallelInstalls)
	}
	if c.Retention != 0 && c.Retention < time.Second {
		return fmt.Errorf("retention is %s; give a time like 30d or 12h, or 0 to keep everything", c.Retention)
	}
	return cmp.Or(
		limit("disk_cap_mb", c.DiskCapMB, 1, 1_000_000_000, "megabytes"),
		limit("min_free_disk_mb", c.MinFreeDiskMB, 1, 1_000_000_000, "megabytes"),
	)
}

func (c Config) validAgent() error {
	const shortestSecret = 16
	if c.ModelRate < 1 {
		return fmt.Errorf("model_rate is %d; give the requests allowed a minute, from 1", c.ModelRate)
	}
	if c.WebhookURL != "" && len(c.WebhookSecret) < shortestSecret {
		return fmt.Errorf("a webhook must be signed; give webhook_secret, of %d characters or more", shortestSecret)
	}
	return nil
}

func validLabels(labels map[string]string) error {
	for key, value := range labels {
		if key == "" || value == "" {
			return errors.New("a label has an empty key or value; write each as key=value")
		}
	}
	return nil
}

func (c Config) validBackends() error {
	for _, phone := range slices.Sorted(maps.Keys(c.Backend)) {
		if err := oneOf("the backend of "+phone, c.Backend[phone], "auto", "stock", "uiautomator2", "portal"); err != nil {
			return fmt.Errorf("%w, as in --backend SERIAL=stock", err)
		}
	}
	return nil
}

func phoneAddresses(key string, addresses []string) error {
	for _, address := range addresses {
		if _, err := splitAddress(key, address); err != nil && strings.ContainsAny(address, ":/ ") {
			return err
		}
	}
	return nil
}
