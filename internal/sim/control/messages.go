package control

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// addMessages serves what reaches a phone from outside.
func (m router) addMessages() {
	read(m, "/messages", func(p *phone) handset.Messages { return p.Handset().Messages() })
	read(m, "/surroundings", func(p *phone) handset.Surroundings { return p.Handset().Surroundings() })
	m.change(http.MethodPost, "/notifications", (*phone).postNotification)
	m.change(http.MethodDelete, "/notifications", always(func(p *phone) { p.Handset().ClearNotifications() }))
	m.change(http.MethodPost, "/sms", (*phone).deliverSMS)
	m.change(http.MethodPut, "/line", (*phone).setLine)
	m.change(http.MethodPost, "/buttons", (*phone).pressButton)
	m.change(http.MethodPatch, "/surroundings", (*phone).setSurroundings)
}

func (p *phone) postNotification(r *http.Request) error {
	var n handset.Notification
	switch err := decode(r, &n); {
	case err != nil:
		return err
	case n.Package == "":
		return errors.New("give the package that posts the notification")
	}
	p.Handset().PostNotification(n)
	return nil
}

func (p *phone) deliverSMS(r *http.Request) error {
	var message handset.SMS
	switch err := decode(r, &message); {
	case err != nil:
		return err
	case message.Sender == "":
		return errors.New("give the message's sender")
	}
	p.Handset().DeliverSMS(message)
	return nil
}

func (p *phone) setLine(r *http.Request) error {
	var body struct {
		State  handset.CallState `json:"state"`
		Number string            `json:"number"`
	}
	switch err := decode(r, &body); {
	case err != nil:
		return err
	case !slices.Contains([]handset.CallState{handset.Idle, handset.Ringing, handset.OffHook}, body.State):
		return fmt.Errorf("line state %q; use idle, ringing or offhook", body.State)
	}
	p.Handset().SetLine(body.State, body.Number)
	return nil
}

func (p *phone) pressButton(r *http.Request) error {
	var body struct {
		Key handset.Key `json:"key"`
	}
	switch err := decode(r, &body); {
	case err != nil:
		return err
	case !slices.Contains(handset.Buttons, body.Key):
		return fmt.Errorf("button %q; use one of %s", body.Key, handset.Buttons)
	}
	p.Handset().PressButton(body.Key)
	return nil
}

func (p *phone) setSurroundings(r *http.Request) error {
	s := p.Handset().Surroundings()
	switch err := decode(r, &s); {
	case err != nil:
		return err
	case s.Location != nil && (math.Abs(s.Location.Latitude) > 90 || math.Abs(s.Location.Longitude) > 180 || s.Location.Accuracy < 0):
		return errors.New("latitude must be from -90 to 90, longitude from -180 to 180, and accuracy 0 or more")
	case s.Received < 0 || s.Sent < 0 || len(s.Carriers) > 4:
		return errors.New("received and sent must be 0 or more, and carriers at most 4")
	}
	p.Handset().SetSurroundings(s)
	return nil
}
