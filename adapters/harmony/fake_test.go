package harmony

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// serveHDC answers each shell line with reply, and returns its address. It lists the phones "usb" and "wifi".
func serveHDC(t testing.TB, reply func(line string) string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	answer := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		write := func(text string) {
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...))
		}
		read := func() string {
			var size uint32
			_ = binary.Read(conn, binary.BigEndian, &size)
			frame, _ := io.ReadAll(io.LimitReader(conn, int64(size)))
			return strings.TrimSuffix(string(frame), "\x00")
		}
		write("OHOS HDC" + strings.Repeat("\x00", 36))
		read()
		if line, isShell := strings.CutPrefix(read(), "shell "); !isShell {
			write("usb\t\tUSB\tConnected\tlocalhost\nwifi\t\tTCP\tConnected\tlocalhost\n")
		} else if output := reply(line); output != "" {
			write(output)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answer(conn)
		}
	}()
	return listener.Addr().String()
}

// A scriptedPhone knows a few commands by how they begin, and no shell syntax.
type scriptedPhone struct {
	*device
	mu      sync.Mutex
	replies map[string]string
	lines   []string
}

func scripted(t testing.TB, replies map[string]string) *scriptedPhone {
	t.Helper()
	phone := &scriptedPhone{replies: replies}
	client := hdc.Client{Address: serveHDC(t, phone.reply), Timeout: patience}
	phone.device = newDevice(client.Target("usb"), patience, &turns{})
	return phone
}

func (p *scriptedPhone) reply(line string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lines = append(p.lines, line)
	known := ""
	for prefix := range p.replies {
		if strings.HasPrefix(line, prefix) && len(prefix) > len(known) {
			known = prefix
		}
	}
	if known == "" {
		return "/bin/sh: " + strings.Fields(line)[0] + ": inaccessible or not found\n"
	}
	return p.replies[known]
}

// got returns the lines received that begin with prefix.
func (p *scriptedPhone) got(prefix string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.lines), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

// showing returns the replies of a phone that has only a dump and input.
func showing(dump string) map[string]string {
	return map[string]string{"uitest dumpLayout": "DumpLayout saved to:/data/local/tmp/x.json\n", "cat /data": dump, "uitest uiInput": "No Error\n"}
}

// node writes a node from attributes such as "text=OK|clickable=true".
func node(kind, bounds, attributes string, children ...string) string {
	all := map[string]string{"type": kind, "bounds": bounds}
	for pair := range strings.SplitSeq(attributes, "|") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			all[name] = value
		}
	}
	encoded, _ := json.Marshal(all)
	return `{"attributes":` + string(encoded) + `,"children":[` + strings.Join(children, ",") + `]}`
}

const wholeScreen = "[0,0][1000,2000]"

func page(bundle string, children ...string) string {
	return node("", wholeScreen, "", node("root", wholeScreen, "focused=true|bundleName="+bundle, children...))
}

// patience is only reached by a test that fails.
const patience = 30 * time.Second

func layoutOf(t testing.TB, dump string) layout {
	t.Helper()
	_, text := cutLayout(dump)
	seen, err := parseLayout(text)
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

func labels(screen adapters.Screen) (all []string) {
	for _, e := range screen.Elements {
		all = append(all, e.Label)
	}
	return all
}

func labelled(t testing.TB, screen adapters.Screen, label string) adapters.Element {
	t.Helper()
	i := slices.Index(labels(screen), label)
	if i < 0 {
		t.Fatalf("no %q among %q", label, labels(screen))
	}
	return screen.Elements[i]
}

func do(t testing.TB, phone adapters.Device, actions ...adapters.Action) {
	t.Helper()
	for _, action := range actions {
		if err := phone.Perform(t.Context(), action); err != nil {
			t.Fatalf("%s: %v", action.Kind, err)
		}
	}
}

// wantError also fails if err claims ErrNotPerformed and that is not among kinds.
func wantError(t testing.TB, err error, kinds ...error) {
	t.Helper()
	if err == nil || errors.Is(err, adapters.ErrNotPerformed) != slices.Contains(kinds, adapters.ErrNotPerformed) ||
		slices.ContainsFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) }) {
		t.Fatalf("error = %v, want one of the kinds %q", err, kinds)
	}
}

func wantMention(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("error = %v, want it to mention %q", err, words)
	}
}
