package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type leaseView struct {
	wire.Lease
	// Handoff is the question that the person ends their work with.
	Handoff *question
}

func (d *dashboard) lease(r *http.Request) (page, error) {
	held, err := d.Service.Task(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	var shown leaseView
	shown.Lease, err = d.Service.Lease(r.Context(), held.ID, 0)
	if refusedWith(err, http.StatusConflict) {
		shown.Lease, err = wire.Lease{ID: held.ID, Kind: wire.HandoffLease, Device: held.Device, State: wire.LeaseEnded, Reason: "the task no longer waits at a handoff"}, nil
	} else if shown.Kind == wire.HandoffLease && held.Question != nil {
		shown.Handoff = new(newQuestion(r, held, taskPath(held.ID)))
	}
	return page{Template: "lease", Title: cmp.Or(shown.Device, "A phone") + " by hand", Section: "rack", Live: true, Body: shown}, err
}

// controlPath is empty unless the caller may use a task's phone by hand now.
func (d *dashboard) controlPath(r *http.Request, id string) string {
	if lease, err := d.Service.Lease(r.Context(), id, 0); err == nil && lease.MayControl {
		return leasePath(lease.ID)
	}
	return ""
}

func (d *dashboard) takeLease(r *http.Request) (string, error) {
	lease, err := d.Service.TakeLease(r.Context(), wire.LeaseRequest{Device: r.PathValue("id")}, "")
	return leasePath(lease.ID), err
}

func (d *dashboard) extendLease(r *http.Request) (string, error) {
	lease, err := d.Service.Lease(r.Context(), r.PathValue("id"), 0)
	if err == nil {
		_, err = d.Service.ExtendLease(r.Context(), lease.ID, min(task.MaxLease, max(0, time.Until(lease.ExpiresAt))+task.DefaultLease))
	}
	return leasePath(r.PathValue("id")), err
}

func (d *dashboard) releaseLease(r *http.Request) (string, error) {
	_, err := d.Service.ReleaseLease(r.Context(), r.PathValue("id"))
	return Root, err
}

// A sight is what the script shows of a phone in hand. It has a picture, elements or both; Trouble says why one is missing.
type sight struct {
	Picture  string        `json:"picture"`
	Bounds   adapters.Rect `json:"bounds"`
	Elements []inspected   `json:"elements"`
	Trouble  string        `json:"trouble"`
}

type inspected struct {
	adapters.Element
	// Selector holds the parameters of an ACTION_CLICK.
	Selector string `json:"selector"`
}

// look is a POST because it wakes the phone, which following a link must not.
func (d *dashboard) look(w http.ResponseWriter, r *http.Request) error {
	screen, unread := d.Service.LeaseScreen(r.Context(), r.PathValue("id"))
	picture, unpictured := d.Service.LeaseScreenshot(r.Context(), r.PathValue("id"))
	if unread != nil && unpictured != nil {
		return unread
	}
	seen := sight{Bounds: screen.Bounds, Elements: []inspected{}}
	if missing := cmp.Or(unread, unpictured); missing != nil {
		seen.Trouble = sentence(refusalOf(r, missing).Detail)
	}
	if unpictured == nil {
		seen.Picture = inline(picture)
	}
	for _, element := range screen.Elements[:min(len(screen.Elements), maxInspected)] {
		seen.Elements = append(seen.Elements, inspected{element, selectorFor(screen, element)})
	}
	return serveJSON(w, seen)
}

func (d *dashboard) control(w http.ResponseWriter, r *http.Request) error {
	var result wire.CommandResult
	if err := d.audited(w, r, "control-lease", access.Submitter, func(r *http.Request) error {
		command, err := commandOf(r)
		if command.Key, command.Approve = field(r, "key"), field(r, "approve") != ""; err == nil {
			result, err = d.Service.Control(r.Context(), r.PathValue("id"), command)
		}
		return err
	}); err != nil {
		return err
	}
	return serveJSON(w, result)
}

func commandOf(r *http.Request) (wire.Command, error) {
	var at []int
	for _, written := range r.PostForm["at"] {
		pixel, err := strconv.ParseUint(written, 10, 16)
		if err != nil {
			return wire.Command{}, wire.Invalid("%.20q is no pixel of a screen", written)
		}
		at = append(at, int(pixel))
	}
	switch {
	case len(at) == 2:
		return wire.TapAt(at[0], at[1]), nil
	case len(at) == 4:
		return wire.Swipe(at[0], at[1], at[2], at[3]), nil
	case r.PostFormValue("text") != "":
		return wire.TypeText(r.PostFormValue("text")), nil
	case field(r, "press") != "":
		return wire.PressKey(field(r, "press")), nil
	}
	return wire.Command{}, wire.Invalid("there is nothing to send; tap the screen, press a key, or type a text")
}

func serveJSON[T sight | wire.CommandResult](w http.ResponseWriter, value T) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only if the browser has gone
	return nil
}
