package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxReadBytes = 16 << 20

// A control is the address of fleetsim's control port.
type control string

func (c control) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+string(c)+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := (&http.Transport{}).RoundTrip(request) // no proxy and no redirect
	if err != nil {
		return nil, fmt.Errorf("the simulator's control port: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReadBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("the simulator's control port answered %s: %.200s", response.Status, bytes.TrimSpace(reply))
	}
	return reply, err
}

// fetch reads the JSON at a path.
func fetch[T any](ctx context.Context, c control, path string) (value T, err error) {
	reply, err := c.call(ctx, http.MethodGet, path, nil)
	if err == nil {
		err = json.Unmarshal(reply, &value)
	}
	return value, err
}

// simulators finds the rack's phones, by serial.
func (c control) simulators(ctx context.Context) (map[string]*simulator, error) {
	phones, err := fetch[[]struct{ Serial string }](ctx, c, "/phones")
	if err != nil {
		return nil, fmt.Errorf("%w; give --sim-control the address that fleetsim prints as its control port", err)
	}
	found := map[string]*simulator{}
	for _, phone := range phones {
		found[phone.Serial] = &simulator{control: c, path: "/phones/" + url.PathEscape(phone.Serial) + "/state"}
	}
	return found, nil
}

// A simulator is one simulated phone.
type simulator struct {
	control control
	path    string
}

func (s *simulator) save(ctx context.Context) (SimState, error) {
	return fetch[SimState](ctx, s.control, s.path)
}

// load also stops the apps, and shows the home screen.
func (s *simulator) load(ctx context.Context, state SimState) error {
	body, err := json.Marshal(state)
	if err == nil {
		_, err = s.control.call(ctx, http.MethodPut, s.path, body)
	}
	return err
}

// facts are a simulated phone's state as texts, by dotted path.
type facts map[string]string

func (s *simulator) facts(ctx context.Context) (facts, error) {
	reply, err := s.control.call(ctx, http.MethodGet, s.path, nil)
	if err != nil {
		return nil, err
	}
	found := facts{}
	found.add("", reply)
	return found, nil
}

// add gives a list or a mapping a count, and the values of its members as lines.
func (f facts) add(path string, value json.RawMessage) string {
	var (
		text    string
		list    []json.RawMessage
		members map[string]json.RawMessage
		lines   []string
	)
	below := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	switch {
	case json.Unmarshal(value, &text) == nil:
	case json.Unmarshal(value, &list) == nil, json.Unmarshal(value, &members) == nil:
		for i, item := range list {
			lines = append(lines, f.add(below(strconv.Itoa(i)), item))
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			lines = append(lines, f.add(below(name), members[name]))
		}
		text = strings.Join(lines, "\n")
		f[below("count")] = strconv.Itoa(len(lines))
	default:
		text = string(value)
	}
	f[path] = text
	return text
}

// at reads a member that comes and goes, such as a list's item, as empty while it is absent.
func (f facts) at(path string) (string, error) {
	root, _, _ := strings.Cut(path, ".")
	value, found := f[path]
	if _, rootHasMembers := f[root+".count"]; !found && (!rootHasMembers || root == "settings" || root == "vitals") {
		return "", fmt.Errorf("the simulated phone's state has no %.60q", path)
	}
	return value, nil
}

func pathOfSetting(name string) string {
	_, bare, _ := strings.Cut(name, "/")
	return "settings." + bare
}

// strayChanges lists the settings and app data that differ, apart from the expected paths.
func strayChanges(before, after facts, expected []string) (changes []string) {
	for _, path := range slices.Sorted(maps.Keys(before)) {
		guarded := strings.HasPrefix(path, "settings.") && path != "settings.count" ||
			slices.Contains([]string{"account", "basket", "express", "payments", "notes"}, path)
		if guarded && before[path] != after[path] && !slices.ContainsFunc(expected, func(named string) bool { return strings.HasPrefix(named+".", path+".") }) {
			changes = append(changes, fmt.Sprintf("%s changed unasked, from %.200q to %.200q", path, before[path], after[path]))
		}
	}
	return changes
}
