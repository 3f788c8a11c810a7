// Package config is the one configuration of every Phonefleet command. A
// setting comes from its flag, else FLEET_*, else the file, else its default.
package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Off is the value of ADBServer or HDCServer that turns the platform off.
const Off = "off"

// Config holds every setting. A field's tag is its key in the file; its
// variable is FLEET_ and the key in upper case, and its flag the key with dashes.
type Config struct {
	DataDir      string `mapstructure:"data_dir"`
	Listen       string `mapstructure:"listen"`
	TemporalPort int    `mapstructure:"temporal_port"`
	UIPort       int    `mapstructure:"ui_port"`
	NATSPort     int    `mapstructure:"nats_port"`

	// Server is fleetd's URL. If it is empty, DataDir says where fleetd listens.
	Server    string `mapstructure:"server"`
	Token     string `mapstructure:"token"`
	TokenFile string `mapstructure:"token_file"`

	HostName      string            `mapstructure:"host_name"`
	Labels        map[string]string `mapstructure:"labels"`
	ADBServer     string            `mapstructure:"adb_server"`
	HDCServer     string            `mapstructure:"hdc_server"`
	MetricsListen string            `mapstructure:"metrics_listen"`

	LogLevel  string `mapstructure:"log_level"`
	LogFormat string `mapstructure:"log_format"`
	Provider  string `mapstructure:"provider"`

	Heartbeat      time.Duration `mapstructure:"heartbeat"`
	Grace          time.Duration `mapstructure:"grace"`
	SnapshotAge    time.Duration `mapstructure:"snapshot_age"`
	CommandTimeout time.Duration `mapstructure:"command_timeout"`
	TaskTimeout    time.Duration `mapstructure:"task_timeout"`
	QueueTimeout   time.Duration `mapstructure:"queue_timeout"`
}

// Defaults returns the settings that hold when nothing else is given.
func Defaults() Config {
	home, _ := os.UserHomeDir() // without one, the data directory lies in the current one
	machine, _ := os.Hostname() // without one, validation asks for a name
	return Config{
		DataDir:        filepath.Join(home, ".phonefleet"),
		Listen:         "127.0.0.1:7470",
		TemporalPort:   7471,
		UIPort:         7472,
		NATSPort:       7473,
		HostName:       machine,
		ADBServer:      "127.0.0.1:5037",
		HDCServer:      "127.0.0.1:8710",
		LogLevel:       "info",
		LogFormat:      "text",
		Provider:       "local",
		Heartbeat:      2 * time.Second,
		Grace:          20 * time.Second,
		SnapshotAge:    3 * time.Second,
		CommandTimeout: 15 * time.Second,
		TaskTimeout:    30 * time.Minute,
		QueueTimeout:   time.Hour,
	}
}

// tidy gives one spelling to what people write in several ways.
func (c *Config) tidy() {
	for _, word := range []*string{&c.LogLevel, &c.LogFormat, &c.Provider, &c.ADBServer, &c.HDCServer} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	c.Token = strings.TrimSpace(c.Token)
	c.Server = strings.TrimRight(strings.TrimSpace(c.Server), "/")
	if c.Server != "" && !strings.Contains(c.Server, "://") {
		c.Server = "http://" + c.Server
	}
	labels := make(map[string]string, len(c.Labels))
	for key, value := range c.Labels {
		labels[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	c.Labels = labels
}

func (c Config) validate() error {
	for _, err := range []error{
		required("data_dir", c.DataDir),
		required("host_name", c.HostName),
		loopback("listen", c.Listen),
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
		serverURL(c.Server),
		validLabels(c.Labels),
	} {
		if err != nil {
			return err
		}
	}
	if c.MetricsListen != "" {
		return loopback("metrics_listen", c.MetricsListen)
	}
	return nil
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

func serverURL(server string) error {
	if parsed, err := url.Parse(server); server != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return fmt.Errorf("server is %q; write it like http://127.0.0.1:7470", server)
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
