// Package trigger reads a flow's trigger, and decides what an event does to
// the flow's runs. It is pure: timers, phones and stores are elsewhere.
package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// Type says what sets a trigger off.
type Type string

// The types of Trigger. The zero Type is that of a flow without one.
const (
	Timer        Type = "timer"
	Notification Type = "notification"
	SMS          Type = "sms"
	Key          Type = "key"
)

// OnBusy says what an event does while a run is under way.
type OnBusy string

// The values of OnBusy.
const (
	Ignore        OnBusy = "ignore"
	AbortExisting OnBusy = "abort_existing"
	Queue         OnBusy = "queue"
)

// Limits on a trigger's options.
const (
	maxConcurrent = 100
	maxInterval   = 366 * 24 * time.Hour
)

// ownPackage is the sender of the notifications that flows post.
const ownPackage = "com.android.shell"

// A Trigger is stored, so add to it and never rename.
type Trigger struct {
	Type Type `json:"type,omitempty"`

	Every           time.Duration `json:"every,omitempty"` // zero for a timer by the clock
	FireImmediately bool          `json:"fire_immediately,omitempty"`
	Hour            int           `json:"hour,omitempty"`
	Minute          int           `json:"minute,omitempty"`
	Days            Days          `json:"days,omitempty"`

	Package        string `json:"package,omitempty"`
	IncludeSelf    bool   `json:"include_self,omitempty"`
	IncludeOngoing bool   `json:"include_ongoing,omitempty"`
	Keycode        int    `json:"keycode,omitempty"` // zero for any

	Repeat        bool   `json:"repeat,omitempty"`
	MaxConcurrent int    `json:"max_concurrent,omitempty"`
	OnBusy        OnBusy `json:"on_busy,omitempty"`
}

// Parse reads a flow's `trigger`. Null gives the zero Trigger.
func Parse(written flow.Value) (Trigger, error) {
	if written.IsNull() {
		return Trigger{}, nil
	}
	if written.Kind != flow.MapKind {
		return Trigger{}, errors.New(`the trigger must be one object, such as {"type": "timer", "at": "07:30"}`)
	}
	o := options{written: written}
	t := Trigger{Type: Type(o.word("type", ""))}
	switch t.Type {
	case Timer:
		o.readTimer(&t)
	case Notification:
		t.Package, t.IncludeSelf, t.IncludeOngoing = o.text("package"), o.flag("include_self"), o.flag("include_ongoing")
	case Key:
		t.Keycode = int(o.number("keycode", 0, 1, math.MaxInt16))
	case SMS:
	case "clipboard":
		return Trigger{}, errors.New("the clipboard trigger is not supported, since only an app on the phone can watch the clipboard; use a timer, notification, sms or key trigger")
	default:
		return Trigger{}, fmt.Errorf("unknown trigger type %.60q; use timer, notification, sms or key", t.Type)
	}
	t.Repeat, t.MaxConcurrent = o.flag("repeat"), int(o.number("max_concurrent", 3, 1, maxConcurrent))
	if t.OnBusy = OnBusy(o.word("on_busy", string(Ignore))); t.OnBusy != Ignore && t.OnBusy != AbortExisting && t.OnBusy != Queue {
		o.refuse("on_busy", "ignore, abort_existing or queue")
	}
	return t, o.err
}

// ByClock reports whether the trigger needs a time zone.
func (t Trigger) ByClock() bool { return t.Type == Timer && t.Every == 0 }

// OnPhone reports whether a host must watch phones for it.
func (t Trigger) OnPhone() bool { return t.Type != "" && t.Type != Timer }

func (t Trigger) String() string {
	switch {
	case t.ByClock():
		return fmt.Sprintf("at %02d:%02d %s", t.Hour, t.Minute, t.Days)
	case t.Type == Timer:
		return "every " + t.Every.String()
	case t.Package != "":
		return "notification from " + t.Package
	case t.Keycode != 0:
		return fmt.Sprintf("key %d", t.Keycode)
	default:
		return string(t.Type)
	}
}

// options read a trigger's fields, and keep the first error.
type options struct {
	written flow.Value
	err     error
}

func (o *options) refuse(name, wanted string) {
	if o.err == nil {
		o.err = fmt.Errorf("the trigger's %s is %.60q; give %s", name, o.text(name), wanted)
	}
}

func (o *options) text(name string) string {
	if value := o.written.Field(name); !value.IsNull() {
		return strings.TrimSpace(value.Text())
	}
	return ""
}

func (o *options) word(name, fallback string) string {
	return cmp.Or(strings.ToLower(o.text(name)), fallback)
}

func (o *options) flag(name string) bool {
	if n, isNumber := o.written.Field(name).Number(); isNumber {
		return n != 0
	}
	value, ok := flow.ParseBool(o.word(name, "false"))
	if !ok {
		o.refuse(name, "true or false")
	}
	return value
}

func (o *options) number(name string, fallback, least, most int64) int64 {
	if o.text(name) == "" {
		return fallback
	}
	n, err := strconv.ParseFloat(o.text(name), 64)
	if within := n >= float64(least) && n <= float64(most); err != nil || !within {
		o.refuse(name, fmt.Sprintf("a number from %d to %d", least, most))
		return fallback
	}
	return int64(n)
}
