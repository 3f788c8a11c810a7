package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

var (
	installFailure = regexp.MustCompile(`\bINSTALL_(?:PARSE_)?FAILED_[A-Z_]+[^\]\n]*`)
	installSession = regexp.MustCompile(`(?m)^Success.*\[(\d+)\]`)

	installForbidden = rejection{
		regexp.MustCompile(`INSTALL_FAILED_USER_RESTRICTED|INSTALL_CANCELED_BY_USER|INSTALL_FAILED_ABORTED: User rejected`),
		problem(`the phone refuses installs over adb (INSTALL_FAILED_USER_RESTRICTED): turn on "Install via USB" in its developer options, and replug it`),
	}
	storageFull = rejection{
		regexp.MustCompile(`INSUFFICIENT_STORAGE|not enough space|No space left|Failed to allocate \d+`),
		fmt.Errorf("%w: its storage is full (INSTALL_FAILED_INSUFFICIENT_STORAGE): remove apps or files from it", adapters.ErrOutOfService),
	}
)

func (p *performance) installApp(ctx context.Context, paths []string) error {
	err := p.install(ctx, paths)
	if err == nil {
		// The app may be the keyboard. If the phone does not say, typing asks again.
		_ = p.learnKeyboard(ctx)
	}
	return err
}

// install installs one APK, or the splits of one app.
func (p *performance) install(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return fmt.Errorf("%w: an install needs a file", adapters.ErrUnsupported)
	}
	var parts []hostFile
	for _, path := range paths {
		part, err := openHostFile(path)
		if err != nil {
			return err
		}
		defer func() { _ = part.Close() }()
		parts = append(parts, part)
	}
	if len(parts) > 1 {
		return p.installSplits(ctx, parts)
	}
	staged := scratchPath(".apk")
	defer p.discard(ctx, staged)
	if _, err := p.transport.Push(ctx, parts[0], staged); err != nil {
		if storageFull.output.MatchString(err.Error()) {
			return storageFull.err
		}
		return err
	}
	return p.commit(ctx, adb.Cmd("pm install", "-r", "-t", staged))
}

func (p *performance) installSplits(ctx context.Context, parts []hostFile) (err error) {
	var total int64
	for _, part := range parts {
		total += part.size
	}
	create := adb.Cmd("pm install-create", "-r", "-t", "-S", strconv.FormatInt(total, 10))
	result, err := p.shell(ctx, create)
	if err != nil {
		return err
	}
	m := installSession.FindStringSubmatch(result.Text())
	if m == nil {
		return explainInstall(create, result)
	}
	session := m[1]
	defer func() {
		if err != nil {
			p.tidy(ctx, adb.Cmd("pm install-abandon", session))
		}
	}()
	for i, part := range parts {
		write := adb.Cmd("pm install-write", "-S", strconv.FormatInt(part.size, 10), session, fmt.Sprintf("part%d.apk", i), "-")
		result, err := p.transport.Feed(ctx, write.Within(p.transport.TransferTimeout()), part)
		if err != nil {
			return err
		}
		if !successLine.MatchString(result.Text()) {
			return explainInstall(write, result)
		}
	}
	return p.commit(ctx, adb.Cmd("pm install-commit", session))
}

// commit sends the one command of an install that changes the phone's apps.
func (p *performance) commit(ctx context.Context, command adb.Command) error {
	result, err := p.change(ctx, command.Within(p.transport.TransferTimeout()), installForbidden, storageFull)
	switch {
	case errors.Is(err, adapters.ErrUnreachable) && p.mayHaveChanged:
		return fmt.Errorf("%w, and whether a prompt on its screen holds up the install", err)
	case err != nil || successLine.MatchString(result.Text()):
		return err
	}
	p.mayHaveChanged = !installFailure.MatchString(result.Text())
	return explainInstall(command, result)
}

func explainInstall(command adb.Command, result adb.Result) error {
	for _, known := range []rejection{installForbidden, storageFull, stillBooting} {
		if known.output.MatchString(result.Text()) {
			return known.err
		}
	}
	reason := installFailure.FindString(result.Text())
	if reason == "" {
		return commandFailure(command, result)
	}
	remedy := "supply a complete, signed build that suits this phone"
	if strings.Contains(reason, "UPDATE_INCOMPATIBLE") || strings.Contains(reason, "VERSION_DOWNGRADE") {
		remedy = "uninstall the build that the phone has first"
	}
	return fmt.Errorf("%w: the phone rejected the app (%.200s): %s", adapters.ErrUnsupported, reason, remedy)
}

// A supply keeps a service's packages on a phone.
type supply struct {
	apks, packages []string
	tried          bool
	// refusal is kept so that a phone which prompts for installs is asked only once.
	refusal error
}

// ensure installs the APKs once for each link, and again if the packages
// vanish. If that fails, a version that the phone already has will do.
func (s *supply) ensure(ctx context.Context, d *device) error {
	absence := d.checkInstalled(ctx, s.packages...)
	switch {
	case absence != nil && !errors.Is(absence, errNotInstalled):
		return absence
	case absence == nil && (s.tried || len(s.apks) == 0):
		return nil
	case len(s.apks) == 0:
		return fmt.Errorf("%w: give the path of its APK", absence)
	case s.refusal != nil:
		return s.refusal
	}
	s.tried = true
	for _, apk := range s.apks {
		if err := (&performance{device: d}).install(ctx, []string{apk}); err != nil && absence != nil {
			if _, refused := errors.AsType[problem](err); refused {
				s.refusal = err
			}
			return fmt.Errorf("install %s: %w", apk, err)
		}
	}
	err := d.checkInstalled(ctx, s.packages...)
	if errors.Is(err, errNotInstalled) {
		s.refusal = fmt.Errorf("%w by the APKs that were given: correct their paths", err)
		return s.refusal
	}
	return err
}
