package harmony_test

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	dumpFile      = "/data/local/tmp/layout.json"
	startShop     = "aa start -b com.example.hm -a EntryAbility -m entry"
	startNotes    = "aa start -b com.example.notes -a MainAbility"
	startSettings = "aa start -b com.huawei.hmos.settings -a com.huawei.hmos.settings.MainAbility -m phone_settings"
	started       = "start ability successfully.\n"
	noError       = "No Error\n"
)

// phone is driven only by command lines, and judged by its handset.
type phone struct {
	t *testing.T
	*handset.Handset
	system *harmony.System
}

func newPhone(t *testing.T) *phone {
	t.Helper()
	t.Parallel()
	return bootPhone(t, harmony.Spec("sim-h01"))
}

func bootPhone(t *testing.T, spec handset.Spec) *phone {
	h := apps.NewHandset(spec)
	return &phone{t: t, Handset: h, system: harmony.New(h)}
}

func (p *phone) try(ctx context.Context, line string) (string, shell.Status, error) {
	var out strings.Builder
	status, err := p.system.Run(ctx, line, shell.Streams{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out})
	return out.String(), status, err
}

// want runs a line that must end with that status and print every one of the parts.
func (p *phone) want(status shell.Status, line string, parts ...string) string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	out, got, err := p.try(ctx, line)
	if err != nil || got != status {
		p.t.Fatalf("%s: status %d, %v, want %d; output %q", line, got, err, status, out)
	}
	for _, part := range parts {
		if !strings.Contains(out, part) {
			p.t.Fatalf("%s printed %q, want %q in it", line, out, part)
		}
	}
	return out
}

func (p *phone) run(line string, parts ...string) string {
	p.t.Helper()
	return p.want(0, line, parts...)
}

type node struct {
	Attributes map[string]string `json:"attributes"`
	Children   []*node           `json:"children"`
}

func (p *phone) dump() *node {
	p.t.Helper()
	p.run("uitest dumpLayout -p "+dumpFile, "DumpLayout saved to:"+dumpFile+"\n")
	var root node
	if err := json.Unmarshal([]byte(p.run("cat "+dumpFile)), &root); err != nil {
		p.t.Fatal(err)
	}
	return &root
}

// find returns the first node with that attribute, or nil.
func (n *node) find(attribute, value string) *node {
	if n.Attributes[attribute] == value {
		return n
	}
	for _, child := range n.Children {
		if found := child.find(attribute, value); found != nil {
			return found
		}
	}
	return nil
}

func (n *node) bounds() (r image.Rectangle) {
	_, _ = fmt.Sscanf(n.Attributes["bounds"], "[%d,%d][%d,%d]", &r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y)
	return r
}

func (p *phone) locate(attribute, value string) *node {
	p.t.Helper()
	n := p.dump().find(attribute, value)
	if n == nil {
		p.t.Fatalf("no node with %s %q on the page %q", attribute, value, p.State().Page)
	}
	return n
}

func (p *phone) centre(attribute, value string) string {
	p.t.Helper()
	r := p.locate(attribute, value).bounds()
	return fmt.Sprintf("%d %d", r.Min.X+r.Dx()/2, r.Min.Y+r.Dy()/2)
}

func (p *phone) tap(attribute, value string) {
	p.t.Helper()
	p.run("uitest uiInput click "+p.centre(attribute, value), noError)
}

func (p *phone) fill(id, text string) {
	p.t.Helper()
	p.run("uitest uiInput inputText "+p.centre("id", id)+" '"+strings.ReplaceAll(text, "'", `'\''`)+"'", noError)
}

func (p *phone) signIn() {
	p.t.Helper()
	p.run(startShop, started)
	p.fill("username", "ada")
	p.fill("password", apps.ShopPassword)
	p.tap("text", "Sign in")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
