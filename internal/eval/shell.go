package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const (
	android        = "android"
	commandTimeout = 30 * time.Second
	// statusMark carries the exit status, which hdc and older phones drop.
	statusMark = "fleet-eval-status="
)

// A Bridge is an adb or hdc server, and the program that speaks to it.
type Bridge struct{ Program, Server string }

// A shell runs commands on one phone.
type shell struct {
	Bridge
	platform, serial string
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func (s *shell) run(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// Either program would start a server of its own if none answered.
	probe, err := new(net.Dialer).DialContext(ctx, "tcp", s.Server)
	if err != nil {
		return "", err
	}
	_ = probe.Close()
	args := []string{"-s", s.Server, "-p", "-t", s.serial}
	if s.platform == android {
		args = []string{"-L", "tcp:" + s.Server, "-s", s.serial}
	}
	command := exec.CommandContext(ctx, s.Program, append(args, "shell", strings.TrimRight(line, "; \n")+"; echo "+statusMark+"$?")...)
	pipe, err := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err := cmp.Or(err, command.Start()); err != nil {
		return "", err
	}
	raw, _ := io.ReadAll(io.LimitReader(pipe, maxReadBytes)) // output that is cut short lacks the mark
	cancel()
	_ = command.Wait() // the mark tells how it went
	output, status, _ := strings.Cut(strings.ReplaceAll(string(raw), "\r", ""), statusMark)
	output = strings.TrimSpace(output)
	if !strings.HasPrefix(status, "0") {
		return "", fmt.Errorf("`%.80s` failed: %.200s", line, cmp.Or(output, "it printed nothing"))
	}
	return output, nil
}

// goHome stops the packages, wakes the phone and shows its home screen.
func (s *shell) goHome(ctx context.Context, stop []string) error {
	forceStop, home := "aa force-stop ", "power-shell wakeup; uitest uiInput keyEvent Home"
	if s.platform == android {
		forceStop, home = "am force-stop ", "input keyevent KEYCODE_WAKEUP; input keyevent KEYCODE_HOME"
	}
	for _, name := range stop {
		home = forceStop + quote(name) + "; " + home
	}
	_, err := s.run(ctx, home)
	return err
}

// unset is what Android reads for a setting that has no value.
const unset = "null"

func (s *shell) setting(ctx context.Context, name string) (string, error) {
	return s.run(ctx, "settings get "+strings.Replace(name, "/", " ", 1))
}

// radios holds the commands for off and on, since writing such a setting does not switch its radio.
var radios = map[string][2]string{
	"global/wifi_on":          {"svc wifi disable", "svc wifi enable"},
	"global/bluetooth_on":     {"svc bluetooth disable", "svc bluetooth enable"},
	"global/mobile_data":      {"svc data disable", "svc data enable"},
	"global/airplane_mode_on": {"cmd connectivity airplane-mode disable", "cmd connectivity airplane-mode enable"},
}

// put returns once the setting reads back as the value.
func (s *shell) put(ctx context.Context, name, value string) error {
	if now, err := s.setting(ctx, name); err != nil || now == value {
		return err
	}
	line := "settings put " + strings.Replace(name, "/", " ", 1) + " " + quote(value)
	switch commands, isRadio := radios[name]; {
	case isRadio && value == "0":
		line = commands[0]
	case isRadio && value == "1":
		line = commands[1]
	case value == unset:
		line = "settings delete " + strings.Replace(name, "/", " ", 1)
	}
	if _, err := s.run(ctx, line); err != nil {
		return err
	}
	return await(ctx, commandTimeout, func() error {
		now, err := s.setting(ctx, name)
		if err == nil && now != value {
			err = fmt.Errorf("%s stays %.60q after `%.80s`", name, now, line)
		}
		return err
	})
}

var (
	androidNode = regexp.MustCompile(`<node(?: +[\w-]+=(?:"[^"]*"|'[^']*'))*`)
	androidText = regexp.MustCompile(` (?:text|content-desc)=("[^"]*"|'[^']*')`)
	androidEdit = regexp.MustCompile(` class="[^"]*(EditText|AutoComplete)`)
)

// fieldPrefix tells what was typed from what the app shows.
const fieldPrefix = "field: "

// screen returns the texts on the screen, one a line.
func (s *shell) screen(ctx context.Context) (string, error) {
	const file = "/data/local/tmp/fleet-eval.dump"
	dump, textsOf := "uitest dumpLayout -p ", harmonyTexts
	if s.platform == android {
		dump, textsOf = "uiautomator dump ", androidTexts
	}
	// A failed dump exits 0 and keeps the old file.
	output, err := s.run(ctx, "rm -f "+file+"; "+dump+file+" && cat "+file+" && rm "+file)
	if err != nil {
		return "", err
	}
	texts := textsOf(output)
	if len(texts) == 0 {
		return "", errors.New("the screen's dump is cut short or holds no text")
	}
	return strings.Join(texts, "\n"), nil
}

func androidTexts(dump string) (texts []string) {
	if !strings.Contains(dump, "</hierarchy>") {
		return nil
	}
	for _, node := range androidNode.FindAllString(dump, -1) {
		for _, quoted := range androidText.FindAllStringSubmatch(node, -1) {
			texts = appendText(texts, html.UnescapeString(quoted[1][1:len(quoted[1])-1]), androidEdit.MatchString(node))
		}
	}
	return texts
}

func appendText(texts []string, text string, isField bool) []string {
	switch {
	case text == "":
		return texts
	case isField:
		return append(texts, fieldPrefix+text)
	}
	return append(texts, text)
}

type harmonyNode struct {
	Attributes struct{ Type, Text, Description string }
	Children   []harmonyNode
}

// harmonyTexts skips the tool's own line. The dump is one tree, or a list of windows.
func harmonyTexts(output string) []string {
	var root harmonyNode
	dump := []byte(output[max(0, strings.IndexAny(output, "[{")):])
	if json.Unmarshal(dump, &root) != nil && json.Unmarshal(dump, &root.Children) != nil {
		return nil
	}
	return root.texts()
}

func (n harmonyNode) texts() []string {
	kind := n.Attributes.Type
	texts := appendText(nil, cmp.Or(n.Attributes.Text, n.Attributes.Description), kind == "TextInput" || kind == "TextArea" || kind == "SearchField")
	for _, child := range n.Children {
		texts = append(texts, child.texts()...)
	}
	return texts
}

// await tries until there is no error or the time is up, and returns the last error.
func await(ctx context.Context, limit time.Duration, try func() error) error {
	pause := 10 * time.Millisecond
	for deadline := time.Now().Add(limit); ; pause = min(2*pause, time.Second) {
		err := try()
		if err == nil || !time.Now().Before(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
