package android

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/keystroke"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

type appiumReply struct {
	SessionID string          `json:"sessionId"`
	Value     json.RawMessage `json:"value"`
}

// An appiumError is the server's own report of a failure. Its message may repeat typed text.
type appiumError struct {
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (e *appiumError) Error() string { return fmt.Sprintf("the server reports %.60q", e.Code) }

func (d *device) callAppium(ctx context.Context, call adb.Request) (reply appiumReply, sent bool, err error) {
	status, result, err := d.transport.HTTP(ctx, appiumPort, call)
	if err != nil {
		return reply, result.Sent, err
	}
	if reply, err = parseAppiumReply(status, result.Stdout); err != nil {
		err = fmt.Errorf("%s: %w", call.Name(), err)
	}
	return reply, true, err
}

func parseAppiumReply(status int, body []byte) (reply appiumReply, err error) {
	if json.Unmarshal(body, &reply) != nil {
		return appiumReply{}, fmt.Errorf("the reply, with status %d, is not the server's", status)
	}
	if status == http.StatusOK {
		return reply, nil
	}
	failure := &appiumError{Code: http.StatusText(status)}
	_ = json.Unmarshal(reply.Value, failure) // The status alone will do.
	return appiumReply{}, failure
}

// An appiumSession is the backend of an appiumService.
type appiumSession struct {
	device *device
	id     string
}

func (s *appiumSession) call(ctx context.Context, call adb.Request) (reply appiumReply, sent bool, err error) {
	call.Path = "/session/" + s.id + call.Path
	return s.device.callAppium(ctx, call)
}

func (s *appiumSession) dump(ctx context.Context) ([]*uitree.Node, error) {
	reply, _, err := s.call(ctx, adb.Get("uiautomator2 source", "/source"))
	if failure, ok := errors.AsType[*appiumError](err); ok && saysNoWindow(failure.Message) {
		return nil, errNoWindow
	}
	if err != nil {
		return nil, err
	}
	var source string
	_ = json.Unmarshal(reply.Value, &source) // Anything else holds no hierarchy.
	return parseHierarchy(source)
}

func (s *appiumSession) labels(ctx context.Context) (map[string]string, error) {
	reply, _, err := s.call(ctx, adb.Get("uiautomator2 apps", "/appium/device/apps"))
	return parseLabels(reply.Value), err
}

// act sends a call that changes the phone. It returns errBackendGone only if the server did not take it.
func (s *appiumSession) act(ctx context.Context, p *performance, call adb.Request) error {
	_, sent, err := s.call(ctx, call)
	if failure, reported := errors.AsType[*appiumError](err); reported {
		switch {
		case inputForbidden.output.MatchString(failure.Message):
			return inputForbidden.err
		case failure.Code == "no such element":
			return fmt.Errorf("%w: no field has the focus: tap one first", err)
		case failure.Code != "invalid session id":
			p.mayHaveChanged = true
			return fmt.Errorf("%w: look at the screen before going on", err)
		}
		sent = false
	}
	p.mayHaveChanged = p.mayHaveChanged || sent
	if err == nil || ctx.Err() != nil {
		return err
	}
	// Stopping the server also keeps an unanswered action from happening later.
	pinErr := p.keeper.abandon(ctx, s, err)
	switch {
	case sent:
		return err
	case pinErr != nil:
		return pinErr
	}
	return fmt.Errorf("%w: %w", errBackendGone, err)
}

func (s *appiumSession) paste(ctx context.Context, p *performance, text string) error {
	// The server takes a backslash and n at the end for the Enter key.
	pieces := keystroke.Split(text, len(text), `\n`)
	// It appends by reading the field and setting it anew, and a password reads as dots.
	if windows, err := s.dump(ctx); err == nil {
		if field := focusedPassword(windows); field != nil {
			holdsText := field.Text != "" && strings.Trim(field.Text, "•●*") == ""
			if holdsText || (len(pieces) > 1 && typedAsKey[pieces[1]] == "") {
				return fmt.Errorf("%w: the UiAutomator2 server cannot add non-ASCII text to a password that is partly typed: clear the field, and type it in one piece", adapters.ErrUnsupported)
			}
		}
	}
	return p.pastePieces(ctx, pieces, func(piece string) error {
		quoted, _ := json.Marshal(piece) // A string always encodes.
		return s.act(ctx, p, adb.Post("uiautomator2 keys", "/keys", fmt.Sprintf(`{"text":%s,"replace":false}`, asciiJSON(quoted))))
	})
}

// asciiJSON escapes all but ASCII, so that nothing depends on the character set that the server assumes.
func asciiJSON(encoded []byte) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(string(encoded))) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

func focusedPassword(nodes []*uitree.Node) *uitree.Node {
	for _, node := range nodes {
		if node.Focused && node.Password {
			return node
		}
		if found := focusedPassword(node.Children); found != nil {
			return found
		}
	}
	return nil
}

func appiumTap(at adapters.Point) adb.Request {
	return adb.Post("uiautomator2 click", "/appium/gestures/click", fmt.Sprintf(`{"offset":{"x":%d,"y":%d}}`, at.X, at.Y))
}

func appiumLongPress(at adapters.Point, duration time.Duration) adb.Request {
	return adb.Post("uiautomator2 long click", "/appium/gestures/long_click",
		fmt.Sprintf(`{"offset":{"x":%d,"y":%d},"duration":%d}`, at.X, at.Y, duration.Milliseconds()))
}

func appiumSwipe(from, to adapters.Point, duration time.Duration) adb.Request {
	return adb.Post("uiautomator2 swipe", "/actions", fmt.Sprintf(
		`{"actions":[{"type":"pointer","id":"finger","parameters":{"pointerType":"touch"},"actions":[`+
			`{"type":"pointerMove","duration":0,"x":%d,"y":%d},{"type":"pointerDown","button":0},`+
			`{"type":"pointerMove","duration":%d,"x":%d,"y":%d},{"type":"pointerUp","button":0}]}]}`,
		from.X, from.Y, duration.Milliseconds(), to.X, to.Y))
}

func appiumKey(code string) adb.Request {
	return adb.Post("uiautomator2 key", "/appium/device/press_keycode", `{"keycode":`+code+`}`)
}
