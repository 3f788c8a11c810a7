package activities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/installed"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A preparation gives a phone the packages, the reset and the settings that a task declares.
type preparation struct {
	*phone
	visit
	*task.Prepared
	in    task.PrepareInput
	asked installed.Phone
	notes store.PhoneNotes
}

func (p *phone) furnish(ctx context.Context, v visit, in task.PrepareInput, prepared *task.Prepared) (err error) {
	r := &preparation{phone: p, visit: v, Prepared: prepared, in: in, asked: installed.Phone{Device: v.device, Platform: v.about.Platform}}
	if in.App != "" { // an app that this host may not open is not reset either
		if err := p.checkApproved(ctx, v.call, change{action: adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: in.App}}}); err != nil {
			return err
		}
	}
	if r.notes, err = p.store.PhoneNotes(ctx, p.id); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.restoreLeftovers, r.installAll, r.reset, r.applySettings} {
		if err := step(ctx); errors.Is(err, adapters.ErrUnreachable) {
			return p.blame(v, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *preparation) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, r.secrets.redactor.Text(fmt.Sprintf(format, args...)))
}

func (r *preparation) insist(ctx context.Context, branch string, c change) (store.Entry, error) {
	c.entry.Housekeeping = true
	return r.untilAnswered(ctx, r.visit, branch, c)
}

// untilAnswered takes a change that is safe to repeat through the gate, anew with each try of the activity.
// An answered one is never sent again, so a late repeat of Prepare cannot reset an app under its task.
func (p *phone) untilAnswered(ctx context.Context, v visit, branch string, c change) (store.Entry, error) {
	for try := 1; ; try++ {
		c.key = store.JournalKey(v.call, fmt.Sprintf("%s-%d", branch, try))
		entry, known, err := p.recall(ctx, c.key)
		if err == nil && !known {
			entry, err = p.pass(ctx, v, c)
		}
		// An install without an answer may have taken minutes, and may still be running.
		if err != nil || entry.Cause != store.Unreachable || !known && c.action.Kind == adapters.Install && entry.Outcome == task.Unknown {
			return entry, err
		}
		if !known {
			return entry, fmt.Errorf("%w: %s: %s", adapters.ErrUnreachable, entry.Summary, entry.Detail)
		}
	}
}

func (r *preparation) reset(ctx context.Context) error {
	app := adapters.App{ID: r.in.App}
	stop := change{action: adapters.Action{Kind: adapters.StopApp, App: app}, entry: store.Entry{Summary: "Stop " + app.ID}}
	switch r.in.Reset {
	case task.ResetRestart:
		return r.resetBy(ctx, "reset", stop)
	case task.ResetClearData:
		if r.about.Platform == adapters.HarmonyOS { // or its process could write the data back
			if _, err := r.insist(ctx, "reset-stop", stop); err != nil {
				return err
			}
		}
		return r.resetBy(ctx, "reset", change{action: adapters.Action{Kind: adapters.ClearData, App: app}, entry: store.Entry{Summary: "Clear the data of " + app.ID}})
	default:
		return nil
	}
}

func (r *preparation) resetBy(ctx context.Context, branch string, c change) error {
	entry, err := r.insist(ctx, branch, c)
	if err != nil || entry.Outcome == task.Performed {
		return err
	}
	if app, err := r.asked.App(ctx, r.in.App); app.Absent || err != nil { // there is nothing to reset
		return err
	}
	return task.Fail(task.DeviceUnavailable, task.ResetFailed, "%q failed on %s, so the task did not run: %s", entry.Summary, r.id, entry.Detail)
}

func (r *preparation) applySettings(ctx context.Context) error {
	if r.in.Settings.Locale != "" && r.about.Locale == "" {
		r.warn("the phone does not tell its locale, so it may not be %s", r.in.Settings.Locale)
	}
	needed, err := r.asked.Compare(ctx, r.in.Settings, r.in.App)
	if r.Warnings = append(r.Warnings, needed.Problems...); err != nil || needed.To.Empty() {
		return err
	}
	if r.notes.Originals.Empty() { // otherwise this is a repeat, and some values are already the task's
		r.notes.Originals, r.notes.Epoch = needed.From, r.lease.Epoch
		if err := r.store.PutPhoneNotes(ctx, r.id, r.notes); err != nil {
			return err
		}
	}
	refused, err := r.set(ctx, "settings", "Apply the task's settings", needed.To)
	if refused != "" {
		r.warn("%s", refused)
	}
	return err
}

// restoreLeftovers puts back what an earlier lease changed, if its own end could not.
func (r *preparation) restoreLeftovers(ctx context.Context) error {
	if r.notes.Originals.Empty() || r.notes.Epoch == r.lease.Epoch {
		return nil
	}
	refused, err := r.set(ctx, "restore", "Restore the settings of an earlier task", r.notes.Originals)
	if err != nil {
		return err
	}
	if refused != "" {
		r.warn("the settings of an earlier task may still hold: %s", refused)
	}
	r.notes.Originals = installed.Values{}
	return r.store.PutPhoneNotes(ctx, r.id, r.notes)
}

func (r *preparation) set(ctx context.Context, branch, summary string, values installed.Values) (refused string, _ error) {
	entry, err := r.insist(ctx, branch, change{
		action: adapters.Action{Kind: adapters.ChangeSetting},
		entry:  store.Entry{Summary: summary},
		do: func(ctx context.Context, entry *store.Entry) error {
			problems, err := r.asked.Set(ctx, values)
			if entry.Detail = strings.Join(problems, "; "); err != nil {
				return errors.Join(adapters.ErrUnreachable, err) // also if it was interrupted, so that it is tried again
			}
			return nil
		},
	})
	if err != nil {
		return "", err
	}
	return entry.Detail, nil
}

// restore puts back the settings that a revoked lease changed, while nobody else can have the phone.
// If the phone is away or refuses, the next task's Prepare does it. The caller holds the turn.
func (p *phone) restore(ctx context.Context, lease devicepool.Lease) error {
	notes, err := p.store.PhoneNotes(ctx, p.id)
	if err != nil || notes.Originals.Empty() || notes.Epoch > lease.Epoch { // a revocation may be heard twice
		return err
	}
	brief, cancel := context.WithTimeout(ctx, p.clocks.CommandTimeout)
	defer cancel()
	device, about, err := p.device()
	for err != nil && clock.Pause(brief, 100*time.Millisecond) { // a host that has just started may not have found it yet
		device, about, err = p.device()
	}
	var refused []string
	if err == nil {
		refused, err = installed.Phone{Device: device, Platform: about.Platform}.Set(brief, notes.Originals)
	}
	if err != nil || refused != nil {
		slog.Warn("a task's settings stay until the phone's next task", "phone", p.id, "error", err, "refused", refused)
		return ctx.Err()
	}
	notes.Originals = installed.Values{}
	return p.store.PutPhoneNotes(ctx, p.id, notes)
}
