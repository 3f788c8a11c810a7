package web

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/feedback"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	lowBattery = 20 // percent
	hot        = 42 // °C
	// screenTasks is how many of a phone's tasks are searched for a picture.
	screenTasks = 3
	// screenPeriod is how often the stored picture of a busy phone is asked for.
	screenPeriod = 4 * time.Second
)

var states = []devicepool.State{
	devicepool.Ready, devicepool.Leased, devicepool.Preparing, devicepool.Draining, devicepool.Quarantined, devicepool.Unauthorized, devicepool.Offline,
}

type rackView struct {
	Total, Shown int
	States       []stateCount
	Hosts        []hostGroup
	// BadFilter says why the selector was not applied.
	BadFilter string
}

type stateCount struct {
	State devicepool.State
	Count int
}

type hostGroup struct {
	Name  string
	Tiles []tile
}

type tile struct {
	devicepool.Phone
	Screen   string
	Low, Hot bool
}

func newTile(phone devicepool.Phone, latestTasks []string) tile {
	shown := tile{Phone: phone, Low: phone.Battery != nil && *phone.Battery < lowBattery, Hot: phone.Temperature != nil && *phone.Temperature >= hot}
	if query := (url.Values{"task": latestTasks}); len(latestTasks) > 0 {
		if phone.Holder != "" {
			query.Set("at", strconv.FormatInt(time.Now().Truncate(screenPeriod).Unix(), 10))
		}
		shown.Screen = Root + "last-screen?" + query.Encode()
	}
	return shown
}

func (d *dashboard) rack(r *http.Request) (page, error) {
	all, err := d.Service.Devices(nil)
	if err != nil {
		return page{}, err
	}
	rack := rackView{Total: len(all)}
	fitting, err := search(all, field(r, "q"))
	if err != nil {
		fitting, rack.BadFilter = all, err.Error()
	}
	counts, hosts, latest := map[devicepool.State]int{}, map[string][]tile{}, d.Service.LatestTasks(screenTasks)
	state, platform := devicepool.State(field(r, "state")), field(r, "platform")
	for _, phone := range fitting {
		if platform != "" && platform != string(phone.Platform) {
			continue
		}
		if counts[phone.State]++; state == "" || state == phone.State {
			hosts[phone.Host] = append(hosts[phone.Host], newTile(phone, latest[phone.ID]))
			rack.Shown++
		}
	}
	for _, listed := range states {
		if counts[listed] > 0 || listed == state {
			rack.States = append(rack.States, stateCount{listed, counts[listed]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		rack.Hosts = append(rack.Hosts, hostGroup{name, hosts[name]})
	}
	return page{Template: "rack", Title: "Rack", Section: "rack", Live: true, Body: rack}, nil
}

// search takes a selector, or else words that a phone's names must all hold.
func search(phones []devicepool.Phone, typed string) ([]devicepool.Phone, error) {
	if strings.Contains(typed, "=") {
		on, err := parseSelector(typed)
		if err != nil {
			return nil, err
		}
		return devicepool.Selector(on).Filter(phones)
	}
	words := strings.Fields(strings.ToLower(typed))
	if len(words) == 0 {
		return phones, nil
	}
	return slices.DeleteFunc(slices.Clone(phones), func(p devicepool.Phone) bool {
		names := strings.ToLower(fmt.Sprintln(p.ID, p.Serial, p.Host, p.Model, p.Platform, p.OS, p.Holder, p.Reason, slices.Collect(maps.Values(p.Labels))))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(names, word) })
	}), nil
}

var nextPair = regexp.MustCompile(`[\s,;]*[\s;]([^\s=,;]+\s*=)`)

// parseSelector reads pairs from one line, whose values may hold spaces: model=Pixel 8 api=30..
func parseSelector(typed string) (map[string]string, error) {
	if typed == "" {
		return nil, nil
	}
	return task.ParseSelector(strings.Split(nextPair.ReplaceAllString(typed, "\x00$1"), "\x00"))
}

type phoneView struct {
	tile
	Panel feedback.Panel
	Tasks []task.Task
	// Control is where the caller can use it by hand now.
	Control string
}

func (d *dashboard) phone(r *http.Request) (page, error) {
	const recent = 10
	phone, err := d.Service.Device(r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	shown := phoneView{tile: newTile(phone, d.Service.LatestTasks(screenTasks)[phone.ID]), Control: d.controlPath(r, phone.Holder)}
	if shown.Tasks, err = d.Service.List(r.Context(), wire.Filter{Device: phone.ID, Limit: recent}); err == nil {
		shown.Panel, err = d.Service.Panel(r.Context(), phone.ID)
	}
	return page{Template: "phone", Title: phone.ID, Section: "rack", Live: true, Body: shown}, err
}

func changeHold(change func(context.Context, wire.HoldRequest) ([]devicepool.Phone, error)) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		const maxReason = 500
		id, reason := r.PathValue("id"), field(r, "reason")
		if len([]rune(reason)) > maxReason {
			return "", wire.Invalid("the reason is longer than %d characters; shorten it", maxReason)
		}
		_, err := change(r.Context(), wire.HoldRequest{Selection: wire.Selection{Devices: []string{id}}, Reason: reason})
		return phonePath(id), err
	}
}
