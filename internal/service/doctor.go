package service

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const providerTimeout = 15 * time.Second

// An examination gathers findings, and gives each phone to the first that explains it.
type examination struct {
	findings  []wire.DoctorFinding
	phones    []devicepool.Phone
	explained map[string]bool
}

func (e *examination) add(part wire.Part, name string, severity wire.Severity, format string, values ...any) {
	e.findings = append(e.findings, wire.DoctorFinding{Part: part, Name: name, Severity: severity, Message: fmt.Sprintf(format, values...)})
}

// explain takes those of a host's phones that fit, and that nothing explains yet.
func (e *examination) explain(host string, fits func(devicepool.Phone) bool) (ids []string) {
	for _, phone := range e.phones {
		if phone.Host == host && !e.explained[phone.ID] && fits(phone) {
			e.explained[phone.ID], ids = true, append(ids, phone.ID)
		}
	}
	return ids
}

// Doctor says what is wrong, once for each cause. It changes nothing, and asks a provider for no decision.
func (h *Health) Doctor(ctx context.Context) wire.Diagnosis {
	e := &examination{phones: h.Service.Tasks.Pool.Phones(), explained: map[string]bool{}}
	if err := h.Ready(ctx); err != nil {
		e.add(wire.ServerPart, "", wire.Problem, "%v; look at fleetd's log", err)
		return wire.Diagnose(e.findings...) // all else would look broken too
	}
	e.add(wire.ServerPart, "", wire.Fine, "Temporal and NATS answer")
	if err := h.Service.Upkeep.Room(); err != nil {
		e.add(wire.ServerPart, "storage", wire.Problem, "%v", err)
	}
	h.examineHosts(ctx, e)
	h.examineProviders(ctx, e)
	h.examinePhones(ctx, e)
	return wire.Diagnose(e.findings...)
}

func (h *Health) examineHosts(ctx context.Context, e *examination) {
	hosts, err := h.Hosts(ctx)
	if err != nil {
		e.add(wire.ServerPart, "", wire.Problem, "the hosts cannot be read (%v); look at fleetd's log and free disk space", err)
		return
	}
	for _, phone := range e.phones {
		if !slices.ContainsFunc(hosts, func(host wire.Host) bool { return host.Name == phone.Host }) {
			hosts = append(hosts, wire.Host{Name: phone.Host, State: wire.HostOffline, Holds: h.Service.Tasks.Pool.HostHolds(phone.Host)})
		}
	}
	if len(hosts) == 0 {
		e.add(wire.HostPart, "", wire.Problem, "no host has joined; run `fleetctl host token`, and give its string to `fleethost --join` beside the phones")
	}
	heard := h.Access.Presence.Hosts()
	for _, host := range hosts {
		examineHost(e, host, heard[host.Name].Problem)
		if host.State == wire.HostOnline {
			h.examineKey(ctx, e, host.Name)
		}
	}
	for _, alert := range h.Alerts.Open() {
		if len(e.explain(alert.Host, func(p devicepool.Phone) bool { return slices.Contains(alert.Devices, p.ID) && !health.Answers(p) })) > 0 {
			e.add(wire.HostPart, alert.Host, wire.Problem, "%s", alert.Message)
		}
	}
}

func examineHost(e *examination, host wire.Host, problem string) {
	isOffline := func(phone devicepool.Phone) bool { return phone.State == devicepool.Offline }
	say := func(severity wire.Severity, format string, values ...any) {
		e.add(wire.HostPart, host.Name, severity, format, values...)
	}
	since := "fleetd started"
	if !host.LastSeen.IsZero() {
		since = host.LastSeen.Format(time.RFC3339)
	}
	switch build, _ := debug.ReadBuildInfo(); {
	case host.State == wire.HostRevoked:
		e.explain(host.Name, isOffline)
	case len(host.Holds) > 0:
		e.explain(host.Name, func(phone devicepool.Phone) bool { return isOffline(phone) || phone.State == devicepool.Draining })
		say(wire.Warning, "%s and drained by %s; `fleetctl host enable %s` returns it to work", host.State, host.Holds[0].By.Name, host.Name)
	case host.State == wire.HostOffline:
		say(wire.Problem, "silent since %s (phones offline: %d); start fleethost there and check its network, or retire it with `fleetctl host drain %s`",
			since, len(e.explain(host.Name, isOffline)), host.Name)
	case problem != "":
		e.explain(host.Name, func(phone devicepool.Phone) bool { return isOffline(phone) && strings.HasPrefix(phone.Reason, problem) })
		say(wire.Problem, "%s", problem)
	case host.Phones == 0:
		say(wire.Warning, "online, with no phone attached; plug one in and turn on USB debugging")
	case build != nil && host.Version != build.Main.Version:
		say(wire.Warning, "it runs version %s, and fleetd %s; they work together, but upgrade the older", host.Version, build.Main.Version)
	default:
		say(wire.Fine, "online; phones attached: %d", host.Phones)
	}
}

// examineKey looks at a host's adb key only if a phone refuses it, since its adb server may run as another user.
func (h *Health) examineKey(ctx context.Context, e *examination, host string) {
	refusing := e.explain(host, func(phone devicepool.Phone) bool {
		// The other way to be unauthorized is a USB node that adb may not open.
		return phone.Platform == adapters.Android && phone.State == devicepool.Unauthorized && strings.Contains(phone.Reason, "key")
	})
	if len(refusing) == 0 {
		return
	}
	const allow = `unlock each, and allow USB debugging with "Always allow from this computer"`
	var remedy string
	switch key, err := health.AskADBKey(ctx, h.Service.NATS, host); {
	case err != nil:
		remedy = allow
	case key.Problem != "":
		remedy = fmt.Sprintf("%s cannot be used (%s); restore it for fleethost's user, and run `adb kill-server`", key.Path, key.Problem)
	case key.Made.IsZero():
		remedy = fmt.Sprintf("there is no %s, so adb keeps its key elsewhere or cannot keep one; see that it lasts, then %s", key.Path, allow)
	default:
		remedy = fmt.Sprintf("%s. If they worked before %s, when %s was written, restore the earlier key instead, and run `adb kill-server`",
			allow, key.Made.Format(time.RFC3339), key.Path)
	}
	e.add(wire.ADBKeyPart, host, wire.Problem, "it is not accepted by %s: %s", brief(refusing), remedy)
}

func (h *Health) examineProviders(ctx context.Context, e *examination) {
	ctx, cancel := context.WithTimeout(ctx, providerTimeout)
	defer cancel()
	deciders := h.Service.Agent.Providers.Deciders
	names := slices.Sorted(maps.Keys(deciders))
	findings := make([]wire.DoctorFinding, len(names))
	var checking sync.WaitGroup
	for i, name := range names {
		findings[i] = wire.DoctorFinding{Part: wire.ProviderPart, Name: name, Severity: wire.Fine, Message: "needs no key"}
		if checker, ok := deciders[name].(adapters.KeyChecker); ok {
			checking.Go(func() {
				findings[i].Message = "answers"
				if err := checker.CheckKey(ctx); err != nil {
					if findings[i].Severity, findings[i].Message = wire.Problem, err.Error(); ctx.Err() != nil {
						findings[i].Message = fmt.Sprintf("no answer within %s; check its base URL and proxy, and fleetd's network", providerTimeout)
					}
				}
			})
		}
	}
	checking.Wait()
	e.findings = append(e.findings, findings...)
}

func (h *Health) examinePhones(ctx context.Context, e *examination) {
	stored, unreadable := h.Service.Secrets(ctx)
	working := 0
	for _, phone := range e.phones {
		if phone.State == devicepool.Ready || phone.State == devicepool.Leased {
			working++
		} else if !e.explained[phone.ID] {
			e.add(wire.PhonePart, phone.ID, severityOf(phone), "%s: %s", phone.State, phone.Reason)
		}
		if e.explained[phone.ID] {
			continue
		}
		if phone.Notice != "" {
			e.add(wire.PhonePart, phone.ID, wire.Warning, "%s", phone.Notice)
		}
		if name, err := health.PINSecretOf(phone); err != nil {
			e.add(wire.PhonePart, phone.ID, wire.Problem, "%v", err)
		} else if phone.Labels[health.PINLabel] != "" && unreadable == nil && !slices.ContainsFunc(stored, func(s wire.Secret) bool { return s.Name == name }) {
			e.add(wire.PhonePart, phone.ID, wire.Problem, "its label %s names a secret that is not stored; run `fleetctl secret set %s`", health.PINLabel, name)
		}
	}
	if working == 0 {
		e.add(wire.PhonePart, "", wire.Problem, "none of %d can take work; mend the above, or attach a phone", len(e.phones))
	} else {
		e.add(wire.PhonePart, "", wire.Fine, "%d of %d can take work", working, len(e.phones))
	}
}

// severityOf is for a phone that takes no work.
func severityOf(phone devicepool.Phone) wire.Severity {
	byPerson := func(hold devicepool.Hold) bool { return hold.By.Kind == devicepool.ByPerson }
	_, rebooting := health.Rebooting(phone)
	if rebooting || slices.ContainsFunc(phone.Holds, byPerson) || phone.State == devicepool.Draining || phone.State == devicepool.Preparing {
		return wire.Warning
	}
	return wire.Problem
}
