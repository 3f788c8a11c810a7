package android

import (
	"context"
	"encoding/json"
	"errors"
	"image"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	defaultLongClick = 500 * time.Millisecond
	maxElements      = 500
	metaControl      = 0x1000
)

var errNoElement = refuse(http.StatusNotFound, "no such element", "An element could not be located on the page using the given search parameters")

// pointerAction is one step of a W3C pointer sequence.
type pointerAction struct {
	Type           string
	X, Y, Duration float64
}

func milliseconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Millisecond))
}

// injecting makes a route of an input, which a phone may refuse just as it refuses the stock tool's.
func (a *automationServer) injecting(input func(context.Context, driverRequest) error) driverRoute {
	return func(ctx context.Context, r driverRequest) (json.RawMessage, error) {
		if refusal := a.system.inputRefusal(); refusal != "" {
			return nil, refuse(http.StatusInternalServerError, "unknown error", "java.lang.SecurityException: "+refusal)
		}
		if err := handset.Wait(ctx, a.system.latency.ServerInput); err != nil {
			return nil, err
		}
		return nil, input(ctx, r)
	}
}

func (a *automationServer) click(ctx context.Context, r driverRequest) error {
	return a.hold(ctx, r, 0)
}

func (a *automationServer) longClick(ctx context.Context, r driverRequest) error {
	if r.Duration != nil {
		return a.hold(ctx, r, milliseconds(*r.Duration))
	}
	return a.hold(ctx, r, defaultLongClick)
}

func (a *automationServer) hold(ctx context.Context, r driverRequest, duration time.Duration) error {
	if r.Offset == nil {
		return invalidArgument("Click offset coordinates must be provided if element is not set")
	}
	at := image.Pt(int(r.Offset.X), int(r.Offset.Y))
	return a.system.handset.Touch(ctx, at, at, duration)
}

// perform follows one finger, in coordinates of the screen.
func (a *automationServer) perform(ctx context.Context, r driverRequest) error {
	if len(r.Actions) != 1 {
		return invalidArgument("Only one pointer is simulated")
	}
	var at, down image.Point
	var held time.Duration
	for _, action := range r.Actions[0].Actions {
		held += milliseconds(action.Duration)
		switch action.Type {
		case "pause":
		case "pointerMove":
			at = image.Pt(int(action.X), int(action.Y))
		case "pointerDown":
			down, held = at, 0
		case "pointerUp":
			if err := a.system.handset.Touch(ctx, down, at, held); err != nil {
				return err
			}
		default:
			return invalidArgument("Unknown action type '" + action.Type + "'")
		}
	}
	return nil
}

func (a *automationServer) pressKey(ctx context.Context, r driverRequest) error {
	if r.Keycode == nil {
		return invalidArgument("The mandatory field 'keycode' is not present in JSON")
	}
	key := keyOf(*r.Keycode)
	if r.Metastate&metaControl != 0 {
		key = "CTRL_LEFT+" + key
	}
	return a.system.press(ctx, key)
}

func (a *automationServer) firstNode(match func(node) bool) (node, error) {
	for _, n := range activeWindow(a.system.handset.Screen(), a.system.api).flattened() {
		if n.class != "" && match(n) {
			return n, nil
		}
	}
	return node{}, errNoElement
}

func isFocused(n node) bool { return n.focused }

func (a *automationServer) findElement(_ context.Context, r driverRequest) (json.RawMessage, error) {
	match, ok := map[string]func(node) bool{
		"id":               func(n node) bool { return n.id == r.Selector || n.id == n.pkg+":id/"+r.Selector },
		"accessibility id": func(n node) bool { return n.description == r.Selector },
		"class name":       func(n node) bool { return n.class == r.Selector },
	}[r.Strategy]
	if !ok {
		return nil, refuse(http.StatusBadRequest, "invalid selector", "The strategy '"+r.Strategy+"' is not simulated")
	}
	return a.remember(match)
}

func (a *automationServer) activeElement(context.Context, driverRequest) (json.RawMessage, error) {
	return a.remember(isFocused)
}

func (a *automationServer) remember(match func(node) bool) (json.RawMessage, error) {
	found, err := a.firstNode(match)
	if err != nil {
		return nil, err
	}
	id := uuid.NewString()
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.elements) >= maxElements {
		clear(a.elements)
	}
	a.elements[id] = found
	return toJSON(map[string]string{"ELEMENT": id, "element-6066-11e4-a52e-4f735466cecf": id}), nil
}

// target is the element that a request names as it is now, or else the focused one.
func (a *automationServer) target(r driverRequest) (node, error) {
	if r.element == "" {
		return a.firstNode(isFocused)
	}
	a.mu.Lock()
	was := a.elements[r.element]
	a.mu.Unlock()
	now, err := a.firstNode(func(n node) bool { return n.class == was.class && n.id == was.id && n.bounds == was.bounds })
	if err != nil {
		return node{}, refuse(http.StatusNotFound, "stale element reference", "The element '"+r.element+"' does not exist in DOM anymore")
	}
	return now, nil
}

func (a *automationServer) elementText(_ context.Context, r driverRequest) (json.RawMessage, error) {
	target, err := a.target(r)
	return toJSON(target.text), err
}

func (a *automationServer) clearElement(ctx context.Context, r driverRequest) (json.RawMessage, error) {
	r.Text, r.Replace = new(string), true
	return a.sendKeys(ctx, r)
}

// sendKeys can only set a field's whole text. To append, it starts from what
// the field shows, which for a password is bullets.
func (a *automationServer) sendKeys(ctx context.Context, r driverRequest) (json.RawMessage, error) {
	if r.Text == nil {
		return nil, invalidArgument("The mandatory field 'text' is not present in JSON")
	}
	if err := handset.Wait(ctx, a.system.latency.ServerInput); err != nil {
		return nil, err
	}
	target, err := a.target(r)
	if err != nil {
		return nil, err
	}
	text, enter := strings.CutSuffix(*r.Text, `\n`)
	if !r.Replace && target.text != target.hint {
		text = target.text + text
	}
	if err = handset.ErrNoField; target.field != "" {
		err = a.system.handset.SetText(ctx, target.field, text)
	}
	switch {
	case errors.Is(err, handset.ErrNoField):
		return nil, refuse(http.StatusBadRequest, "invalid element state", "Cannot set the element to '"+text+"'. Did you interact with the correct element?")
	case err == nil && enter:
		err = a.system.handset.Press(ctx, handset.KeyEnter)
	}
	return nil, err
}
