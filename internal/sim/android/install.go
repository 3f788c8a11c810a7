package android

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	maxInstallSessions = 64
	maxSessionParts    = 256
	firstSessionID     = 1_400_000_000
	// helperMinAPI is the oldest level that the UiAutomator2 server and Portal run on.
	helperMinAPI = 26
)

// apk is what is kept of one file of an install.
type apk struct {
	handset.Package
	size    int64
	corrupt bool
}

// installSession is an install whose files arrive one at a time.
type installSession struct {
	options options
	parts   map[string]apk
}

type installSessions struct {
	mu      sync.Mutex
	created int
	open    map[string]installSession
}

// readAPK reads a file, or with no name or "-" as many bytes of input as -S says.
func readAPK(ctx context.Context, p *shell.Process, o options, file string) (apk, error) {
	var data []byte
	var err error
	size, sizeErr := strconv.ParseInt(o.value("-S"), 10, 64)
	switch {
	case file != "" && file != "-":
		if data, err = p.Files.Read(file); err != nil {
			return apk{}, p.Fail(255, "Error: Unable to open file: %s\nConsider using a file under /data/local/tmp/", file)
		}
	case sizeErr != nil || size <= 0:
		return apk{}, p.Fail(1, "Error: must specify a APK size")
	case size > shell.MaxFileSize:
		return apk{}, failure(p, "INSTALL_FAILED_INSUFFICIENT_STORAGE: Requested internal only, but not enough space")
	default:
		// Input that ends early leaves a corrupt file.
		if data, _ = io.ReadAll(io.LimitReader(p.Stdin, size)); ctx.Err() != nil {
			return apk{}, ctx.Err()
		}
	}
	manifest, err := handset.ReadPackage(data)
	return apk{Package: manifest, size: int64(len(data)), corrupt: err != nil}, nil
}

func (s *System) install(ctx context.Context, p *shell.Process, o options) error {
	file, err := readAPK(ctx, p, o, o.operand(0))
	if err != nil {
		return err
	}
	return s.commit(ctx, p, installSession{options: o, parts: map[string]apk{"base.apk": file}})
}

func (s *System) installInParts(ctx context.Context, p *shell.Process, o options) error {
	verb, id := p.Arg(0), o.operand(0)
	if verb == "install-create" {
		return s.installs.create(p, o)
	}
	missing := func() error { return exception(p, verb, "SecurityException: Caller has no access to session "+id) }
	if verb == "install-write" {
		file, err := readAPK(ctx, p, o, o.operand(2))
		if err != nil {
			return err
		}
		if !s.installs.add(id, o.operand(1), file) {
			return missing()
		}
		p.Printf("Success: streamed %d bytes\n", file.size)
		return nil
	}
	session, ok := s.installs.take(id)
	switch {
	case !ok:
		return missing()
	case verb == "install-commit":
		return s.commit(ctx, p, session)
	}
	p.Printf("Success\n")
	return nil
}

func (i *installSessions) create(p *shell.Process, o options) error {
	i.mu.Lock()
	full, id := len(i.open) >= maxInstallSessions, strconv.Itoa(firstSessionID+i.created)
	if !full {
		if i.created++; i.open == nil {
			i.open = map[string]installSession{}
		}
		i.open[id] = installSession{options: o, parts: map[string]apk{}}
	}
	i.mu.Unlock()
	if full {
		return exception(p, "install-create", "IllegalStateException: Too many active sessions for UID 2000")
	}
	p.Printf("Success: created install session [%s]\n", id)
	return nil
}

func (i *installSessions) add(id, name string, file apk) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	session, ok := i.open[id]
	if !ok || len(session.parts) >= maxSessionParts {
		return false
	}
	session.parts[name] = file
	return true
}

func (i *installSessions) take(id string) (installSession, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	session, ok := i.open[id]
	delete(i.open, id)
	return session, ok
}

// merged joins the parts into one app, or says why they are none.
func (session installSession) merged() (whole apk, refusal string) {
	for _, name := range slices.Sorted(maps.Keys(session.parts)) {
		part := session.parts[name]
		switch {
		case part.corrupt:
			return apk{}, "INSTALL_PARSE_FAILED_NOT_APK: Failed to parse /data/app/vmdl.tmp/" + name + ": Failed to load asset path"
		case whole.ID != "" && (part.ID != whole.ID || part.Version != whole.Version):
			return apk{}, fmt.Sprintf("INSTALL_FAILED_INVALID_APK: %s package %s inconsistent with %s", name, part.ID, whole.ID)
		case whole.ID == "" || len(part.Label) > len(whole.Label):
			whole.Package = part.Package
		}
		whole.size += part.size
	}
	if whole.ID == "" {
		return apk{}, "INSTALL_FAILED_INVALID_APK: No packages staged"
	}
	return whole, ""
}

// installRefusal is why this phone will not take an app, or "" if it will.
func (s *System) installRefusal(app apk, o options) string {
	if app.ID == automationID || app.ID == automationTestID || portalServices[app.ID] != "" {
		app.MinAPI = max(app.MinAPI, helperMinAPI)
	}
	switch old, exists := s.handset.App(app.ID); {
	case s.Strikes(faultInstallRestricted):
		return "INSTALL_FAILED_USER_RESTRICTED: Install canceled by user"
	case s.Strikes(faultInstallNoSpace), app.size > s.handset.Vitals().StorageFree:
		return "INSTALL_FAILED_INSUFFICIENT_STORAGE"
	case app.MinAPI > s.api:
		return fmt.Sprintf("INSTALL_FAILED_OLDER_SDK: Requires newer sdk version #%d (current version is #%d)", app.MinAPI, s.api)
	case exists && s.api < 28 && !o.has("-r"):
		return "INSTALL_FAILED_ALREADY_EXISTS: Attempt to re-install " + app.ID + " without first uninstalling."
	case exists && app.Version < old.Version && !o.has("-d"):
		return fmt.Sprintf("INSTALL_FAILED_VERSION_DOWNGRADE: Downgrade detected: Update version code %d is older than current %d", app.Version, old.Version)
	}
	return ""
}

func (s *System) commit(ctx context.Context, p *shell.Process, session installSession) error {
	grant := session.options.has("-g")
	switch {
	case grant && s.api < 23:
		return p.Fail(1, "Error: Unknown option: -g")
	case grant && s.Strikes(faultGrantRefused):
		return exception(p, p.Arg(0), "SecurityException: You need the android.permission.INSTALL_GRANT_RUNTIME_PERMISSIONS permission to use the PackageManager.INSTALL_GRANT_RUNTIME_PERMISSIONS flag")
	case s.Strikes(faultInstallHangs):
		return hang(ctx)
	}
	if err := handset.Wait(ctx, s.latency.Install); err != nil {
		return err
	}
	app, refusal := session.merged()
	if refusal == "" {
		refusal = s.installRefusal(app, session.options)
	}
	if refusal != "" {
		return failure(p, refusal)
	}
	err := s.handset.Install(ctx, app.Package)
	switch {
	case errors.Is(err, handset.ErrSystemApp), errors.Is(err, handset.ErrOtherSigner):
		return failure(p, "INSTALL_FAILED_UPDATE_INCOMPATIBLE: Existing package "+app.ID+" signatures do not match newer version; ignoring!")
	case errors.Is(err, handset.ErrTooManyApps):
		return failure(p, "INSTALL_FAILED_INSUFFICIENT_STORAGE")
	}
	if installed, ok := s.handset.App(app.ID); ok && grant && err == nil {
		for _, permission := range installed.Permissions {
			_ = s.handset.Grant(app.ID, permission) // It fails only if the app has just been removed.
		}
	}
	return s.changed(p, app.ID, err)
}
