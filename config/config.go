// Package config is the one configuration of every Phonefleet command. A
// setting comes from its flag, else FLEET_*, else the file, else its default.
package config

import (
	"os"
	"path/filepath"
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

	// TLS asks for it on loopback. Anywhere else it is always on.
	TLS     bool   `mapstructure:"tls"`
	TLSCert string `mapstructure:"tls_cert"`
	TLSKey  string `mapstructure:"tls_key"`
	TLSCA   string `mapstructure:"tls_ca"`
	// Advertise lists the names by which other machines reach fleetd. Join strings hold the first.
	Advertise []string `mapstructure:"advertise"`
	APIRate   int      `mapstructure:"api_rate"` // requests a second, for each token

	// MCPControl lets agents lease phones and call flow nodes. MCPDangerous lets an admin's agent use the dangerous nodes.
	MCPControl   bool `mapstructure:"mcp_control"`
	MCPDangerous bool `mapstructure:"mcp_dangerous"`

	// TemporalAddress names an external cluster, which takes the embedded server's place.
	TemporalAddress     string `mapstructure:"temporal_address"`
	TemporalNamespace   string `mapstructure:"temporal_namespace"`
	TemporalTLS         bool   `mapstructure:"temporal_tls"`
	TemporalCA          string `mapstructure:"temporal_ca"`
	TemporalCert        string `mapstructure:"temporal_cert"`
	TemporalKey         string `mapstructure:"temporal_key"`
	TemporalAPIKeyFile  string `mapstructure:"temporal_api_key_file"`
	TemporalUIURL       string `mapstructure:"temporal_ui_url"`
	HostTemporalAddress string `mapstructure:"host_temporal_address"`

	// NATSURL likewise. Several fleetd may then run, and elect a leader.
	NATSURL             []string      `mapstructure:"nats_url"`
	NATSReplicas        int           `mapstructure:"nats_replicas"`
	NATSCA              string        `mapstructure:"nats_ca"`
	NATSCert            string        `mapstructure:"nats_cert"`
	NATSKey             string        `mapstructure:"nats_key"`
	NATSCredentials     string        `mapstructure:"nats_credentials"`
	HostNATSURL         []string      `mapstructure:"host_nats_url"`
	HostNATSCredentials string        `mapstructure:"host_nats_credentials"`
	KeysDir             string        `mapstructure:"keys_dir"`
	ReplaceKeys         bool          `mapstructure:"replace_keys"`
	PeerAddress         string        `mapstructure:"peer_address"`
	LeaderLease         time.Duration `mapstructure:"leader_lease"`

	// Retention is how long a task or run is kept after its end. Zero keeps them.
	Retention time.Duration `mapstructure:"retention"`
	// fleetd takes no new work while it stores more than DiskCapMB, or its disk has less than MinFreeDiskMB. Zero turns a limit off.
	DiskCapMB     int `mapstructure:"disk_cap_mb"`
	MinFreeDiskMB int `mapstructure:"min_free_disk_mb"`

	// Server is fleetd's URL, or those of several with commas between. If it is empty, DataDir says where fleetd listens.
	Server    string `mapstructure:"server"`
	Token     string `mapstructure:"token"`
	TokenFile string `mapstructure:"token_file"`

	HostName      string            `mapstructure:"host_name"`
	Labels        map[string]string `mapstructure:"labels"`
	ADBServer     string            `mapstructure:"adb_server"`
	HDCServer     string            `mapstructure:"hdc_server"`
	MetricsListen string            `mapstructure:"metrics_listen"`

	ADBPath      string            `mapstructure:"adb_path"`
	HDCPath      string            `mapstructure:"hdc_path"`
	ADBConnect   []string          `mapstructure:"adb_connect"`
	HDCConnect   []string          `mapstructure:"hdc_connect"`
	UIAutomator2 []string          `mapstructure:"uiautomator2"`
	Portal       string            `mapstructure:"portal"`
	Backend      map[string]string `mapstructure:"backend"`
	// App, unless it is empty, lists the only apps that may be launched, each as ID[/ENTRY][=LABEL].
	App []string `mapstructure:"app"`

	// BuildCacheMB and ParallelInstalls bound the builds that a host keeps on its disk, and installs at once.
	BuildCacheMB     int `mapstructure:"build_cache_mb"`
	ParallelInstalls int `mapstructure:"parallel_installs"`

	// HTTPAllow lists the only hosts that flows may contact, each as NAME, *.NAME or NAME:PORT.
	HTTPAllow []string `mapstructure:"http_allow"`

	// A host keeps new work off a phone that is past one of these limits. Zero turns a limit off.
	MaxTemperature int `mapstructure:"max_temperature"` // °C
	MinBattery     int `mapstructure:"min_battery"`     // percent
	MinStorageMB   int `mapstructure:"min_storage_mb"`
	// ProbeInterval lies between two probes of a well phone.
	ProbeInterval time.Duration `mapstructure:"probe_interval"`
	// RecoveryDelay comes before the first step of a sick phone's recovery. Zero turns recovery off.
	RecoveryDelay  time.Duration `mapstructure:"recovery_delay"`
	RebootsPerHour int           `mapstructure:"reboots_per_hour"` // that one host's recoveries may take
	// DrainTimeout is how long a host that is told to stop lets its tasks finish.
	DrainTimeout time.Duration `mapstructure:"drain_timeout"`

	LogLevel  string `mapstructure:"log_level"`
	LogFormat string `mapstructure:"log_format"`

	// Provider is for tasks that name none. If it is empty, the keys that are set decide.
	Provider  string `mapstructure:"provider"`
	ModelRate int    `mapstructure:"model_rate"` // requests a minute, for the whole fleet
	Rules     string `mapstructure:"rules"`      // one a line, added to the providers' policy
	// RiskWords adds words, separated by commas, to each risk class.
	RiskWords     map[string]string `mapstructure:"risk_words"`
	TraceURL      string            `mapstructure:"trace_url"`
	WebhookURL    string            `mapstructure:"webhook_url"`
	WebhookSecret string            `mapstructure:"webhook_secret"`

	Heartbeat       time.Duration `mapstructure:"heartbeat"`
	Grace           time.Duration `mapstructure:"grace"`
	SnapshotAge     time.Duration `mapstructure:"snapshot_age"`
	CommandTimeout  time.Duration `mapstructure:"command_timeout"`
	TaskTimeout     time.Duration `mapstructure:"task_timeout"`
	QueueTimeout    time.Duration `mapstructure:"queue_timeout"`
	ApprovalTimeout time.Duration `mapstructure:"approval_timeout"`
}

// Defaults returns the settings that hold when nothing else is given.
func Defaults() Config {
	home, _ := os.UserHomeDir() // without one, the data directory lies in the current one
	machine, _ := os.Hostname() // without one, validation asks for a name
	return Config{
		DataDir:          filepath.Join(home, ".phonefleet"),
		Listen:           "127.0.0.1:7470",
		TemporalPort:     7471,
		UIPort:           7472,
		NATSPort:         7473,
		APIRate:          1000,
		Retention:        30 * 24 * time.Hour,
		MinFreeDiskMB:    500,
		HostName:         machine,
		ADBServer:        "127.0.0.1:5037",
		HDCServer:        "127.0.0.1:8710",
		LogLevel:         "info",
		LogFormat:        "text",
		BuildCacheMB:     10_000,
		ParallelInstalls: 4,
		MaxTemperature:   45,
		MinBattery:       10,
		MinStorageMB:     500,
		ProbeInterval:    30 * time.Second,
		RecoveryDelay:    30 * time.Second,
		RebootsPerHour:   6,
		ModelRate:        1200,
		ApprovalTimeout:  15 * time.Minute,
		Heartbeat:        2 * time.Second,
		Grace:            20 * time.Second,
		SnapshotAge:      3 * time.Second,
		CommandTimeout:   15 * time.Second,
		TaskTimeout:      30 * time.Minute,
		QueueTimeout:     time.Hour,

		TemporalNamespace: "phonefleet",
		LeaderLease:       5 * time.Second,
	}
}
