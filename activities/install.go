package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/appfile"
	"github.com/phonefleet/phonefleet/internal/buildcache"
	"github.com/phonefleet/phonefleet/internal/installed"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// installAll gives the phone each of the task's packages that it lacks.
func (r *preparation) installAll(ctx context.Context) error {
	var told []string
	reinstalled := false
	for i, app := range r.in.Install {
		digest, outcome := task.DigestOf(app), "already there"
		id, there, err := r.remembered(ctx, digest)
		if err == nil && (!there || r.reinstalls(id)) {
			id, outcome, err = r.install(ctx, app, fmt.Sprintf("install-%d", i))
		}
		if err != nil {
			return err
		}
		told, reinstalled = append(told, app.Title()+": "+outcome), reinstalled || r.reinstalls(id)
	}
	if r.in.Reset == task.ResetReinstall && !reinstalled {
		return task.Fail(task.UnsupportedTask, task.ResetFailed, "reset is reinstall, and none of the task's packages is %s; correct `app` or `install`", r.in.App)
	}
	r.Installed = strings.Join(told, "; ")
	return nil
}

func (r *preparation) reinstalls(id string) bool {
	return r.in.Reset == task.ResetReinstall && id == r.in.App
}

// remembered reports whether these very files were installed, and the phone shows no install since.
func (r *preparation) remembered(ctx context.Context, digest string) (id string, there bool, _ error) {
	at := slices.IndexFunc(r.notes.Installs, func(noted store.Install) bool { return noted.Digest == digest })
	if at < 0 {
		return "", false, nil
	}
	noted := r.notes.Installs[at]
	now, err := r.asked.App(ctx, noted.App)
	there = !now.Absent && now.Stamp == noted.Stamp
	r.Unconfirmed = r.Unconfirmed || there && !now.Present
	return noted.App, there, err
}

func (r *preparation) install(ctx context.Context, app task.Package, branch string) (id, outcome string, _ error) {
	paths, release, err := r.fetch(ctx, app)
	if err != nil {
		return "", "", err
	}
	defer release()
	if id = cmp.Or(appfile.ID(paths[0]), app.App); id == "" && len(r.in.Install) == 1 {
		id = r.in.App
	}
	select {
	case r.installing <- struct{}{}:
		defer func() { <-r.installing }()
	case <-ctx.Done():
		return "", "", ctx.Err()
	}
	// The note goes first, so that none outlives a crash in the middle. Files of no known app may replace any.
	r.notes.Installs = slices.DeleteFunc(r.notes.Installs, func(noted store.Install) bool { return id == "" || noted.App == id })
	if err := r.store.PutPhoneNotes(ctx, r.id, r.notes); err != nil {
		return "", "", err
	}
	if outcome, err = r.replace(ctx, app, id, paths, branch); err != nil || id == "" {
		r.Unconfirmed = true
		return id, outcome, err
	}
	return id, outcome, r.confirm(ctx, app, id)
}

// replace uninstalls first where the reset asks for it, or the phone's copy stands in the way.
func (r *preparation) replace(ctx context.Context, app task.Package, id string, paths []string, branch string) (outcome string, _ error) {
	install := change{action: adapters.Action{Kind: adapters.Install, Files: paths}, entry: store.Entry{Summary: "Install " + app.Title()}}
	uninstall := change{action: adapters.Action{Kind: adapters.Uninstall, App: adapters.App{ID: id}}, entry: store.Entry{Summary: "Uninstall " + id}}
	if r.reinstalls(id) {
		if err := r.resetBy(ctx, branch+"-reset", uninstall); err != nil {
			return "", err
		}
	}
	entry, err := r.insist(ctx, branch, install)
	if err != nil || id == "" || !installed.Clashes(entry.Detail) {
		return "installed", cmp.Or(err, r.installFailure(entry))
	}
	removed, err := r.insist(ctx, branch+"-clash", uninstall)
	if err != nil {
		return "", err
	}
	if removed.Outcome == task.Performed {
		r.warn("%s was uninstalled first, with its data, since the phone's copy was newer or signed otherwise", id)
	}
	if entry, err = r.insist(ctx, branch+"-again", install); removed.Outcome != task.Performed && installed.Clashes(entry.Detail) {
		return "", r.cannotInstall("%s keeps a copy of %s that is in the way (%s), and did not uninstall it: %s", r.id, id, entry.Detail, removed.Detail)
	}
	return "installed after an uninstall", cmp.Or(err, r.installFailure(entry))
}

// installFailure blames the build only for what the phone said of it.
func (r *preparation) installFailure(entry store.Entry) error {
	switch {
	case entry.Outcome == task.Performed:
		return nil
	case entry.Cause == store.Unsupported && !installed.PhoneAtFault(entry.Detail):
		return task.Fail(task.UnsupportedTask, task.InstallFailed, "%q failed on %s: %s. Check that the package is signed and suits this phone", entry.Summary, r.id, entry.Detail)
	default:
		return r.cannotInstall("%s failed at %q: %s", r.id, entry.Summary, entry.Detail)
	}
}

// cannotInstall moves the task to another phone, unless installing on this one was all that it was for.
func (r *preparation) cannotInstall(format string, args ...any) error {
	if r.in.InstallOnly {
		return task.Fail(task.DeviceUnavailable, "PHONE_CANNOT_INSTALL", format, args...)
	}
	return task.Fail(task.DeviceUnavailable, task.PhoneLost, format, args...)
}

// confirm asks the phone whether the install took, and notes it.
func (r *preparation) confirm(ctx context.Context, app task.Package, id string) error {
	now, err := r.asked.App(ctx, id)
	if err != nil {
		return err
	}
	sums, err := r.asked.Checksums(ctx, id)
	if err != nil {
		return err
	}
	differs := func(file task.File) bool { return !slices.Contains(sums, file.SHA256) }
	if now.Absent || sums != nil && slices.ContainsFunc(app.Files, differs) {
		return r.cannotInstall("%s said that it installed %s, and does not have those files as %s; check its cable and its storage", r.id, app.Title(), id)
	}
	r.Unconfirmed = r.Unconfirmed || !now.Present
	r.notes.Installs = append(r.notes.Installs, store.Install{App: id, Digest: task.DigestOf(app), Stamp: now.Stamp})
	return r.store.PutPhoneNotes(ctx, r.id, r.notes)
}

// fetch returns the paths of a package's files on this machine, until release is called.
func (p *phone) fetch(ctx context.Context, app task.Package) (paths []string, release func(), err error) {
	paths, release, err = p.builds.Get(ctx, app)
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		err = task.Fail(task.DeviceUnavailable, "BUILD_NOT_FETCHED", "the host of %s cannot keep %s (%v); free its disk, or give it another FLEET_DATA_DIR", p.id, app.Title(), err)
	} else if errors.Is(err, buildcache.ErrDamaged) || errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrDigestMismatch) {
		err = task.Fail(task.BackendUnavailable, "BUILD_NOT_FETCHED", "the server's copy of %s is missing or damaged (%v); check fleetd's disk, and push the build again", app.Title(), err)
	}
	return paths, release, err
}
