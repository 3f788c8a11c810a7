package control

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// Phone is one phone of a Rack.
type Phone interface {
	Handset() *handset.Handset
	Address() string
	// Stage refuses a fault that the phone does not have.
	Stage(fault string, times int) error
	Plug()
	Unplug()
	Plugged() bool
}

// Rack is what a control port controls.
type Rack struct {
	Phones []Phone
	// Faults lists what can be staged, by platform.
	Faults map[string][]handset.Fault
	// Restart holds the way to restart each server, by its name.
	Restart map[string]func() error
}

// Summary describes a phone in a list.
type Summary struct {
	Serial   string `json:"serial"`
	Platform string `json:"platform"`
	Address  string `json:"address"`
	Model    string `json:"model"`
	API      int    `json:"api"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Plugged  bool   `json:"plugged"`
	// Faults holds the times that each staged fault has left; 0 is until cleared.
	Faults map[string]int `json:"faults"`
}

// Summarize describes a phone as it is now.
func Summarize(p Phone) Summary {
	spec := p.Handset().Spec()
	return Summary{
		Serial: spec.Serial, Platform: spec.Platform, Address: p.Address(), Model: spec.Model, API: spec.API,
		Width: spec.Width, Height: spec.Height, Plugged: p.Plugged(), Faults: p.Handset().Faults(),
	}
}

// phone is a Phone with the holds that were staged through this port.
type phone struct {
	Phone
	known []handset.Fault
	holds holds
}

type router struct {
	*http.ServeMux
	phones map[string]*phone
}

func routes(rack Rack) http.Handler {
	m := router{ServeMux: http.NewServeMux(), phones: map[string]*phone{}}
	for _, p := range rack.Phones {
		spec := p.Handset().Spec()
		m.phones[spec.Serial] = &phone{Phone: p, known: rack.Faults[spec.Platform]}
	}
	m.HandleFunc("GET /phones", func(w http.ResponseWriter, _ *http.Request) {
		summaries := []Summary{}
		for _, p := range rack.Phones {
			summaries = append(summaries, Summarize(p))
		}
		reply(w, http.StatusOK, summaries)
	})
	m.HandleFunc("GET /faults", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, rack.Faults) })
	m.HandleFunc("POST /servers/{name}/restart", func(w http.ResponseWriter, r *http.Request) { finish(w, rack.restart(r.PathValue("name"))) })

	read(m, "", func(p *phone) Summary { return Summarize(p) })
	read(m, "/state", func(p *phone) handset.State { return p.Handset().State() })
	read(m, "/record", func(p *phone) []handset.Input { return append([]handset.Input{}, p.Handset().Record()...) })
	read(m, "/holds", func(p *phone) []hold { return p.holds.list() })

	m.change(http.MethodPut, "/faults/{name}", (*phone).stage)
	m.change(http.MethodDelete, "/faults/{name}", (*phone).clear)
	m.change(http.MethodDelete, "/faults", always((*phone).clearAll))
	m.change(http.MethodPost, "/holds", (*phone).hold)
	m.change(http.MethodDelete, "/holds", always(func(p *phone) { p.holds.release(hold.isReached) }))
	m.change(http.MethodPost, "/drops", (*phone).drop)
	m.change(http.MethodPost, "/plug", always((*phone).Plug))
	m.change(http.MethodPost, "/unplug", always((*phone).Unplug))
	m.change(http.MethodPut, "/screen", (*phone).setScreen)
	m.change(http.MethodDelete, "/screen", func(p *phone, _ *http.Request) error { return p.Handset().SetRawDump(nil) })
	m.change(http.MethodPut, "/state", (*phone).setState)
	m.change(http.MethodPatch, "/vitals", (*phone).setVitals)
	m.change(http.MethodPut, "/lock", (*phone).setLock)
	m.change(http.MethodPost, "/crashes", (*phone).crash)
	m.addMessages()
	return m
}

func (m router) forPhone(method, path string, serve func(http.ResponseWriter, *http.Request, *phone)) {
	m.HandleFunc(method+" /phones/{serial}"+path, func(w http.ResponseWriter, r *http.Request) {
		p := m.phones[r.PathValue("serial")]
		if p == nil {
			fail(w, refusal{http.StatusNotFound, fmt.Sprintf("no phone %q; GET /phones lists them", r.PathValue("serial"))})
			return
		}
		serve(w, r, p)
	})
}

func read[T any](m router, path string, get func(*phone) T) {
	m.forPhone(http.MethodGet, path, func(w http.ResponseWriter, _ *http.Request, p *phone) { reply(w, http.StatusOK, get(p)) })
}

func (m router) change(method, path string, apply func(*phone, *http.Request) error) {
	m.forPhone(method, path, func(w http.ResponseWriter, r *http.Request, p *phone) { finish(w, apply(p, r)) })
}

func always(apply func(*phone)) func(*phone, *http.Request) error {
	return func(p *phone, _ *http.Request) error {
		apply(p)
		return nil
	}
}

func finish(w http.ResponseWriter, err error) {
	if err != nil {
		fail(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (r Rack) restart(name string) error {
	restart := r.Restart[name]
	if restart == nil {
		return refusal{http.StatusNotFound, fmt.Sprintf("no server %q; use adb or hdc", name)}
	}
	if err := restart(); err != nil {
		return refusal{http.StatusInternalServerError, err.Error()}
	}
	return nil
}

func (p *phone) faultName(r *http.Request) (string, error) {
	name := r.PathValue("name")
	if !slices.ContainsFunc(p.known, func(f handset.Fault) bool { return f.Name == name }) {
		return "", refusal{http.StatusNotFound, fmt.Sprintf("no fault %q on %s; GET /faults lists them", name, p.Handset().Spec().Platform)}
	}
	return name, nil
}

func (p *phone) stage(r *http.Request) error {
	var body struct {
		Times int `json:"times"`
	}
	name, err := p.faultName(r)
	if err = cmp.Or(err, decode(r, &body)); err != nil {
		return err
	}
	return p.Stage(name, body.Times)
}

func (p *phone) clear(r *http.Request) error {
	name, err := p.faultName(r)
	if err == nil {
		p.Handset().Clear(name)
	}
	return err
}

func (p *phone) clearAll() {
	for name := range p.Handset().Faults() {
		p.Handset().Clear(name)
	}
	p.Handset().ClearTraps()
	p.holds.release(func(hold) bool { return true })
}

func (p *phone) setScreen(r *http.Request) error {
	dump, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, handset.MaxRawDump))
	switch {
	case err != nil:
		return err
	case len(dump) == 0:
		return errors.New("send a dump as the body; DELETE brings the phone's own screen back")
	}
	return p.Handset().SetRawDump(dump)
}

func (p *phone) setVitals(r *http.Request) error {
	v := p.Handset().Vitals()
	switch err := decode(r, &v); {
	case err != nil:
		return err
	case v.Battery < 0 || v.Battery > 100, v.Celsius < -100 || v.Celsius > 200:
		return errors.New("battery must be from 0 to 100, and celsius from -100 to 200")
	case v.StorageTotal < 1<<20 || v.StorageTotal > 1<<50, v.StorageFree < 0 || v.StorageFree > v.StorageTotal:
		return errors.New("storage_total must be from 1 MiB to 1 PiB, in bytes, and storage_free from 0 to that")
	}
	p.Handset().SetVitals(v)
	return nil
}

func (p *phone) setLock(r *http.Request) error {
	var body struct {
		Kind handset.Lock `json:"kind"`
		PIN  string       `json:"pin"`
	}
	switch err := decode(r, &body); {
	case err != nil:
		return err
	case !slices.Contains([]handset.Lock{handset.NoLock, handset.SwipeLock, handset.PINLock}, body.Kind):
		return fmt.Errorf("lock kind %q; use none, swipe or pin", body.Kind)
	case (body.Kind == handset.PINLock) != (body.PIN != ""):
		return errors.New("give a pin with the kind pin, and with no other")
	}
	p.Handset().SetLock(body.Kind, body.PIN)
	return nil
}

func (p *phone) crash(r *http.Request) error {
	body := struct {
		Package string            `json:"package"`
		Kind    handset.CrashKind `json:"kind"`
		Reason  string            `json:"reason"`
	}{p.Handset().State().Package, handset.Exception, "staged failure"}
	switch err := decode(r, &body); {
	case err != nil:
		return err
	case !slices.Contains([]handset.CrashKind{handset.Exception, handset.Native, handset.ANR}, body.Kind):
		return fmt.Errorf("crash kind %q; use exception, native or anr", body.Kind)
	}
	if err := p.Handset().Crash(body.Package, body.Kind, body.Reason); err != nil {
		return refusal{http.StatusConflict, fmt.Sprintf("%s: %v", body.Package, err)}
	}
	return nil
}
