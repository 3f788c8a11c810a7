package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func load(t *testing.T, file string, args ...string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("config", path, "")
	flags.Int("ui-port", 99, "")
	flags.Int("nats-port", 99, "")
	flags.StringToString("labels", nil, "")
	flags.StringArray("app", nil, "")
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return Load(flags, Defaults())
}

func TestFlagBeatsVariableBeatsFileBeatsDefault(t *testing.T) {
	t.Setenv("FLEET_UI_PORT", "2")
	t.Setenv("FLEET_NATS_PORT", "2")
	t.Setenv("FLEET_ADB_CONNECT", "10.0.0.1:5555, 10.0.0.2,")
	t.Setenv("FLEET_BACKEND", "ABC=Stock,*=auto")
	got, err := load(t, "ui_port: 3\nnats_port: 3\ntemporal_port: 3\ndata_dir: ~/.phonefleet\nlabels: {a: file}", "--ui-port=0", "--labels=b=flag", "--app=a.b/C=Shop, the")
	want := Defaults()
	want.RiskWords = map[string]string{}
	want.UIPort, want.NATSPort, want.TemporalPort = 0, 2, 3
	want.ADBConnect, want.App = []string{"10.0.0.1:5555", "10.0.0.2"}, []string{"a.b/C=Shop, the"}
	want.Labels, want.Backend = map[string]string{"b": "flag"}, map[string]string{"abc": "stock", "*": "auto"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{
		"task_timeout: 5m\nadb_server: off\nlabels: {rack.row: 07}\n",
		"\ufeffTask-Timeout: 5m\r\n\r\nADB_SERVER: OFF\r\nlabels:\r\n  Rack.Row: 07\r\n",
		`{"taskTimeout": "5m", "adb_server": "off", "labels": {"rack.row": "07"}}`,
	} {
		got, err := load(t, file)
		if err != nil || got.TaskTimeout != 5*time.Minute || got.ADBServer != Off || got.Labels["rack.row"] != "07" {
			t.Errorf("%q gives %+v, %v", file, got, err)
		}
	}
}

func TestBadSettingNamesItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"grase: 5s":                `did you mean "grace"`,
		"grace: 20":                "durations like 20s",
		"grace: soon":              "grace",
		"ui_port: 70000":           "up to 65535",
		"ui_port: 1\nui-port: 2":   "same setting",
		"metrics_listen: :7474":    "without TLS",
		"tls_cert: a.pem":          "go together",
		"advertise: [https://a]":   "a name or an address",
		"adb_server: localhost":    "HOST:PORT, or off",
		"log_level: loud":          "choose from",
		"backend: {abc: turbo}":    "choose from",
		"labels: {pool: ''}":       "empty key or value",
		"- a list":                 "write it as YAML",
		strings.Repeat("#", 2<<20): "larger than 1 MiB",
	} {
		if _, err := load(t, file); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.30q gives %q, want one line with %q", file, err, want)
		}
	}
}
