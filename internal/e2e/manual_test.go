package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
	"github.com/phonefleet/phonefleet/internal/standin"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// notRun are the tests themselves, and what needs root, Docker or another maker's program.
	notRun = regexp.MustCompile(`^(go test|go install|\.ci/run|deploy/release\.sh|claude |install |systemctl |echo .*>/etc/|cd deploy/compose|\./setup\.sh|docker )`)
	// staying commands go on until they are stopped.
	staying   = regexp.MustCompile(`^(fleetd (dev|serve)|fleethost|fleetsim|fleetctl lease (--on|attach))`)
	ownFleetd = regexp.MustCompile(`(?m)^fleetd (dev|serve)`)
	mention   = regexp.MustCompile("(?m)(?:^|[`$] ?)(fleet(?:ctl|d|host|sim) [^`#|<>\n]*)")
)

func manualPages(t *testing.T) []string {
	return append(must(filepath.Glob("../../docs/*.md"))(t), "../../README.md", "../../examples/flows/README.md")
}

func TestEveryCommandAndFlagThatTheManualMentionsExists(t *testing.T) {
	surface := listedSurface(t)
	exists := func(words ...string) bool { return slices.Contains(surface, "cli "+strings.Join(words, " ")) }
	for _, page := range manualPages(t) {
		for _, found := range mention.FindAllStringSubmatch(textOfFile(t, page), -1) {
			line, _, _ := strings.Cut(found[1], " -- ")
			words := strings.Fields(line)
			depth := 1
			for depth < len(words) && !strings.HasPrefix(words[depth], "-") && exists(words[:depth+1]...) {
				depth++
			}
			if depth == 1 && len(words) > 1 && !strings.HasPrefix(found[0], "`") {
				continue // a sentence that begins with a program's name, or a line that the other test runs
			}
			for i, word := range words[depth:] {
				flag, _, _ := strings.Cut(word, "=")
				known := flag == "--help" || !strings.HasPrefix(flag, "--") && (depth > 1 || i > 0)
				for above := 1; above <= depth; above++ {
					known = known || exists(append(slices.Clone(words[:above]), flag)...)
				}
				if !known {
					t.Errorf("%s: %q has no %s", page, line, flag)
				}
			}
		}
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		var lines []string
		for _, block := range shellBlock.FindAllStringSubmatch(textOfFile(t, page), -1) {
			lines = append(lines, strings.Split(strings.ReplaceAll(block[1], "\\\n", ""), "\n")...)
		}
		if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" || notRun.MatchString(line) }); len(lines) > 0 {
			t.Run(strings.TrimPrefix(page, "../../"), func(t *testing.T) {
				t.Parallel()
				reader := newReader(t, strings.Join(lines, "\n"))
				for _, line := range lines {
					reader.enter(line)
				}
			})
		}
	}
}

// A reader types a page's commands into bash, at home with the files and the fleet that the page takes for granted.
type reader struct {
	*fleet
	// own replaces the page's addresses, paths and serials with the test's.
	own *strings.Replacer
}

func newReader(t *testing.T, page string) *reader {
	for _, program := range []string{"bash", "curl"} {
		if err := linkProgram(program); err != nil {
			t.Skip(err)
		}
	}
	chat, jev := standin.OpenAI(t), standin.Jev(t)
	chat.Say(flowOf(`ACTION_ASSERT_SCREEN {"text": "Shop"}`).Source)
	api, adb, hdc, control := closedAddress(t), closedAddress(t), closedAddress(t), closedAddress(t)
	m := newMachine(t, "PATH="+binDir+":"+os.Getenv("PATH"), "FLEET_PROVIDER=local", "NO_PROXY=*",
		"LLM_BASE_URL="+chat.URL, "LLM_API_KEY="+chat.Key, "LLM_MODEL="+chat.Model, "TYPESAFE_BASE_URL="+jev.URL, "TYPESAFE_API_KEY="+jev.Key)
	m.atHome = true
	r := &reader{fleet: &fleet{machine: m}}
	r.furnish()
	if !strings.Contains(page, "fleetsim") {
		rack := startRack(t, sim.Options{Android: 3, Harmony: 1})
		adb, hdc = rack.ADBServer(), rack.HDCServer()
		m.env = append(m.env, "FLEET_ADB_SERVER="+adb, "FLEET_HDC_SERVER="+hdc)
		for _, phone := range rack.Phones() {
			if !strings.Contains(page, "SHOP_PASSWORD") {
				loadShop(t, phone, handset.Data{Account: "qa"})
			}
		}
	}
	if strings.Contains(page, "127.0.0.1:7470") {
		m.env = append(m.env, "FLEET_LISTEN="+api)
	}
	if strings.Contains(page, "dev --sim") {
		m.env = append(m.env, "FLEET_ADB_SERVER=off", "FLEET_HDC_SERVER=off")
	}
	if !ownFleetd.MatchString(page) {
		r.fleet = m.startFleet("dev", "--host-name", "rack-2", "--labels", "pool=nightly")
		r.prepareFor(page)
	}
	r.own = strings.NewReplacer("go run ./cmd/", "", "go build -o hdc ./", "cp "+hdctest.CLI(t)+" hdc # ",
		"127.0.0.1:7470", api, "0.0.0.0:7470", api+" --tls", "127.0.0.1:5037", adb, "127.0.0.1:5038", adb, "127.0.0.1:8711", hdc, "127.0.0.1:5039", control,
		"R58M123ABC", "sim-01", "Pixel*", "Sim*", "/mnt/backups", m.home, "/etc/phonefleet", m.home, "pfj_...", `"$(fleetctl host token)"`,
		"fleetctl --data-dir /var/lib/phonefleet", "fleetctl", "/var/lib/phonefleet", filepath.Join(m.home, "restored"), "--min-success", "--case 'wifi*' --min-success")
	return r
}

func (r *reader) furnish() {
	for name, from := range map[string]string{"examples": "../../examples", "flows": "../../examples/flows"} {
		if err := os.CopyFS(filepath.Join(r.home, name), os.DirFS(from)); err != nil {
			r.t.Fatal(err)
		}
	}
	shop := func(id string) string { return string(handset.Package{ID: id, Version: 2}.File()) }
	for name, content := range map[string]string{
		"checkout.yaml": "goal: " + batteryGoal, "tasks/one.yaml": "goal: " + batteryGoal, "tasks/two.yaml": "goal: " + batteryGoal,
		"suite.yaml":  "name: nightly\ncases: [{name: battery, goal: " + batteryGoal + ", tags: [smoke]}]",
		"my-set.yaml": "cases: [{name: battery, goal: " + batteryGoal + ", check: {screen: battery}}]",
		"fleet.yaml":  "keys_dir: " + filepath.Join(r.home, "keys"),
		"phones.csv":  "id,pool\nsim-02,lab", "users.csv": "id,user\nqa2,qa2@example.com", "password.txt": apps.ShopPassword, "qa1.txt": apps.ShopPassword,
		"shop.apk": shop(apps.ShopID), "shop-test.apk": shop(apps.ShopID + ".test"), "shop.hap": shop(apps.HarmonyShopID), "app.hap": shop(apps.HarmonyShopID),
		"sample.apk": shop("com.example.sample"), "server.apk": shop("io.appium.uiautomator2.server"), "server-test.apk": shop("io.appium.uiautomator2.server.test"),
		"gradlew": "#!/bin/sh\ntest -n \"$ANDROID_SERIAL\"",
	} {
		if err := os.Chmod(r.write(name, content), 0o700); err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *reader) prepareFor(page string) {
	if strings.Contains(page, "SHOP_PASSWORD") {
		r.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	}
	if strings.Contains(page, "$task") {
		failing := r.chain("fails", `ACTION_ASSERT_SCREEN {"text": "No such words", "timeout_ms": 1}`)
		r.env = append(r.env, "task="+r.finish(1, "--device", "sim-03", "--hold-on-failure", "5m", failing).ID)
	}
	if strings.Contains(page, "$run") {
		id := r.submit(filepath.Join(r.home, "suite.yaml"))
		r.ctl("watch", id).wantExit(0)
		r.env = append(r.env, "run="+id)
	}
}

func (r *reader) enter(line string) {
	r.t.Helper()
	r.stdin = strings.NewReader("2580") // for a secret that is typed
	if line = r.own.Replace(line); !staying.MatchString(line) {
		r.run("bash", "-c", line).wantExit(0)
		return
	}
	line, _, _ = strings.Cut(line, " &")
	r.start("bash", "-c", "exec "+line).awaitReady()
}
