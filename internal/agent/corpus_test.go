package agent_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/sim"
)

// realScreen reads a real phone's dump through the Android adapter.
func realScreen(t *testing.T, name string) adapters.Screen {
	t.Helper()
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the screens of real phones are not checked")
	}
	dump, err := os.ReadFile(filepath.Join(corpus, "android", name+".xml"))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveDump(conn, string(dump))
		}
	}()
	return adbPhone{t: t, device: attach(t, listener.Addr().String())}.observe()
}

// serveDump is an adb server whose one phone answers every command with the dump.
func serveDump(conn net.Conn, dump string) {
	defer func() { _ = conn.Close() }()
	const devices = "real device transport_id:1\n"
	for {
		header := make([]byte, 4)
		_, _ = io.ReadFull(conn, header)
		size, _ := strconv.ParseUint(string(header), 16, 16)
		request := make([]byte, size)
		_, _ = io.ReadFull(conn, request)
		switch service := string(request); {
		case strings.HasPrefix(service, "host:transport"):
			_, _ = io.WriteString(conn, "OKAY")
			continue
		case strings.Contains(service, "devices"):
			_, _ = fmt.Fprintf(conn, "OKAY%04x%s", len(devices), devices)
			_, _ = io.Copy(io.Discard, conn)
		case strings.HasPrefix(service, "host"):
			_, _ = io.WriteString(conn, "OKAY0000")
		default:
			_, _ = io.WriteString(conn, "OKAY"+dump)
		}
		return
	}
}

func TestTitlesOfRealScreens(t *testing.T) {
	for name, title := range map[string]string{
		"ui-appium/settings-network":     "Network & internet",
		"ui-appium/settings-datetime-ja": "日付と時刻",
		"ui-appium/settings-top":         "",
		"ui/settings-search-engine":      "Search engine",
		"ui/settings-password-views-zh":  "Settings",
		"ui/flutter-list":                "Fractal Catalog",
		"ui/compose-tabs":                "Saved homes",
	} {
		t.Run(name, func(t *testing.T) {
			if got := page.Read(realScreen(t, name)).Title; got != title {
				t.Errorf("title = %q, want %q", got, title)
			}
		})
	}
}

func TestRealHarmonyOSScreens(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the screens of real phones are not checked")
	}
	p := startPhone(t, sim.Options{Harmony: 1})
	for _, c := range []struct{ screen, goal, title, want string }{
		{"emulator-settings-array", "Open Settings", "Settings", "finish "},
		{"emulator-home-array", "Go to the home screen", "", "finish "},
		{"phone-login", "Sign in", "", `Tap "账号"`},
		{"phone-login-keyboard", "Sign in", "", `Type "qa@example.com"`},
		{"phone-permission-dialog", "Tap 允许", "是否允许“录音机”使用麦克风？", "RISK_NOT_ALLOWED"},
	} {
		dump, err := os.ReadFile(filepath.Join(corpus, "harmonyos", "layouts", c.screen+".json"))
		if err == nil {
			err = p.SetScreen(dump)
		}
		if err != nil {
			t.Fatal(err)
		}
		screen := p.observe()
		title, got := page.Read(screen).Title, firstDecision(t, agent.Turn{Goal: c.goal, Screen: screen, Inputs: account("RIGHT")})
		if title != c.title || got != c.want {
			t.Errorf("%s: title %q and %s, want %q and %s", c.screen, title, got, c.title, c.want)
		}
	}
}

func firstDecision(t *testing.T, turn agent.Turn) string {
	t.Helper()
	decision, err := agent.Decide(t.Context(), local.New(), turn)
	switch {
	case err != nil:
		return err.Error()
	case decision.Move != nil:
		return decision.Move.Summary
	case decision.Finish != nil:
		return "finish " + decision.Finish.Answer
	}
	return decision.Failure.Reason
}

func TestFirstDecisionOnRealScreens(t *testing.T) {
	for _, c := range []struct{ screen, goal, want string }{
		{"ui-appium/settings-top", "View battery information", `Tap "Battery"`},
		{"ui-appium/settings-top", "Turn off Wi-Fi", `Tap "Network & internet"`},
		{"ui-appium/settings-top", "Turn on dark theme", `Tap "Display"`},
		{"ui-appium/settings-top", "Search for Bluetooth", `Tap "Search settings"`},
		{"ui-appium/settings-top", "What is the battery level?", "finish 100%"},
		{"ui-appium/settings-network", "Turn on airplane mode", `Tap "Airplane mode"`},
		{"ui-appium/settings-network", "Is Wi-Fi on?", "finish on"},
		{"ui-appium/settings-network", "Open network settings", "finish "},
		{"ui-appium/settings-network", "View battery information", "Press Back"},
		{"ui/settings-search-engine", "Select Intelligent Search", "finish "},
		{"ui/settings-search-engine", "Select Google", `Tap "Google"`},
		{"ui/settings-password-views-zh", "Type bob into Username", `Tap "Username"`},
		{"ui/compose-tabs", "Open the Inbox tab", `Tap "Inbox"`},
		{"ui/dialog-permission", "Tap Allow", "RISK_NOT_ALLOWED"},
		{"ui/dialog-permission", "View notifications", "Press Back"},
		{"ui/dialog-anr", "View notifications", "NOT_RESPONDING"},
	} {
		t.Run(c.goal, func(t *testing.T) {
			screen := realScreen(t, c.screen)
			if got := firstDecision(t, agent.Turn{Goal: c.goal, App: screen.Package, Screen: screen}); got != c.want {
				t.Errorf("on %s: %s, want %s", c.screen, got, c.want)
			}
		})
	}
}
