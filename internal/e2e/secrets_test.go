package e2e

import (
	"bytes"
	"image"
	_ "image/png"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (f *fleet) setSecret(name, value string) *process {
	f.t.Helper()
	f.stdin = strings.NewReader(value)
	defer func() { f.stdin = nil }()
	return f.ctl("secret", "set", name)
}

func TestSecretTypedIntoAPlainFieldAppearsNowhere(t *testing.T) {
	t.Parallel()
	const secret, marker = "Zq7-kestrel-voucher", "findable-plain-input"
	spans, model := &receiver{spans: map[string]*tracepb.Span{}}, standin.Jev(t)
	otlp := httptest.NewServer(spans)
	defer otlp.Close()
	m := newMachine(t, "FLEET_LOG_LEVEL=debug", "OTEL_EXPORTER_OTLP_ENDPOINT="+otlp.URL, "OTEL_BSP_SCHEDULE_DELAY=50",
		"TYPESAFE_BASE_URL="+model.URL, "TYPESAFE_API_KEY="+model.Key)
	f, phones := startBoth(t, m)
	note := m.write("note.yaml", "app: com.example.notes\ngoal: Tap New note, type ${body} into Text and type ${code} into Title\ninputs: {body: "+marker+"}")

	f.ctl("submit", "--secret", "code=VOUCHER", note).wantRefusal(2, "fleetctl secret set VOUCHER")
	f.setSecret("VOUCHER", "\ufeff"+secret+"\r\n").wantExit(0)
	f.setSecret("PIN", "\n").wantRefusal(2, "characters")
	var said strings.Builder
	for _, phone := range phones {
		typed := f.ctl("submit", "--wait", "--json", "--device", phone.Serial(), "--secret", "code=VOUCHER", note).wantExit(0)
		if got := phone.State().Fields["note_title"]; got != secret {
			t.Fatalf("%s holds %q", phone.Serial(), got)
		}
		waiting := f.submit("--device", phone.Serial(), "--secret", "code=VOUCHER", m.write("wait.yaml", "app: com.example.notes\ngoal: Type ${missing} into Text"))
		f.awaitQuestion(waiting, "")
		eventually(t, "the plain input in a span", func() bool { return strings.Contains(spans.String(), marker) })
		said.WriteString(f.fleetd.String())
		f.fleetd.kill() // the new worker has not seen the secret typed
		f.restart()
		screen := decode[adapters.Screen](f.ctl("screen", "--json", phone.Serial()).wantExit(0))
		at := slices.IndexFunc(screen.Elements, func(e adapters.Element) bool { return e.Text == task.SecretMask("code") })
		if at < 0 {
			t.Fatalf("no masked field in %+v", screen)
		}
		wantBlank(t, must(f.api.Screenshot(t.Context(), decode[task.Task](typed).ID, 0))(t), screen.Elements[at].Bounds)

		f.ctl("deny", waiting).wantExit(0)

		// The next task finds the secret still on the screen, and shows that to a model.
		next := f.ctl("submit", "--wait", "--max-steps", "2", "--no-handoff", "--device", phone.Serial(), m.write("next.yaml", "app: com.example.notes\ngoal: Tidy up whatever is open"))
		said.WriteString(typed.String() + next.String())
	}
	f.fleetd.signal(syscall.SIGTERM)
	f.fleetd.wantExit(0)

	places := map[string]string{"the commands' output": said.String(), "the log": f.fleetd.String(), "spans": spans.String()}
	for _, request := range model.Requests() {
		places["model requests"] += string(request.Body)
	}
	if err := filepath.WalkDir(m.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			place, _, _ := strings.Cut(strings.TrimPrefix(path, m.dataDir+"/"), "/")
			places[strings.TrimSuffix(place, "-wal")] += string(must(os.ReadFile(path))(t))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for place, content := range places {
		if strings.Contains(content, secret) {
			t.Errorf("the secret is in %s", place)
		}
	}
	for _, place := range []string{"temporal.db", "nats", "spans", "model requests", "the commands' output"} {
		if !strings.Contains(places[place], marker) {
			t.Errorf("the plain input is not in %s either, so the search there proves nothing", place)
		}
	}
}

func wantBlank(t *testing.T, encoded []byte, area adapters.Rect) {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	for y := area.Top; y < area.Bottom; y++ {
		for x := area.Left; x < area.Right; x++ {
			if r, g, b, _ := picture.At(x, y).RGBA(); r+g+b > 0 {
				t.Fatalf("the screenshot is not blank at %d,%d", x, y)
			}
		}
	}
}

func TestDeclaredSecretSignsInWithoutApproval(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, phones := startBoth(t, m)
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	for _, phone := range phones {
		f.finish(0, "--no-handoff", "--device", phone.Serial(), "../../examples/sign-in.yaml")
		if state := phone.State(); state.Account != "qa@example.com" || !slices.Equal(state.Basket, []string{"Blue mug"}) {
			t.Errorf("%s is signed in as %q with the basket %v", phone.Serial(), state.Account, state.Basket)
		}
	}
	wantContains(t, f.ctl("secret", "list").wantExit(0).stdout.String(), "SHOP_PASSWORD")
	f.ctl("secret", "delete", "SHOP_PASSWORD").wantExit(0)
	f.ctl("submit", "../../examples/sign-in.yaml").wantRefusal(2, "not stored")
}
