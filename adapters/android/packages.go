package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

var (
	dottedName  = regexp.MustCompile(`^[A-Za-z][\w.]*$`)
	successLine = regexp.MustCompile(`(?m)^Success\b`)

	notInstalled = rejection{
		regexp.MustCompile(`(?m)^Failed$|Unknown package|[Pp]ackage not found|not installed for|DELETE_FAILED_INTERNAL_ERROR`),
		fmt.Errorf("%w: the phone has no such app, or protects it: install it, or correct its name", adapters.ErrUnsupported),
	}
	notRemovable = rejection{
		regexp.MustCompile(`DELETE_FAILED_`),
		fmt.Errorf("%w: a policy on the phone keeps the app installed: remove it by hand", adapters.ErrUnsupported),
	}
	clearingForbidden = rejection{
		regexp.MustCompile(`CLEAR_APP_USER_DATA|clearing user data is forbidden`),
		ban(`the phone forbids clearing data over adb: turn on "Disable permission monitoring" or "USB debugging (Security settings)" in its developer options`),
	}
	grantingForbidden = rejection{
		regexp.MustCompile(`(?:GRANT|REVOKE|GRANT_REVOKE)_(?:RUNTIME_)?PERMISSIONS`),
		ban(`the phone forbids changing permissions over adb: turn on "Disable permission monitoring" or "USB debugging (Security settings)" in its developer options`),
	}
	notChangeable = rejection{
		regexp.MustCompile(`not a changeable permission|Unknown permission|has not requested permission`),
		fmt.Errorf("%w: it is not a runtime permission that the app asks for: correct its name", adapters.ErrUnsupported),
	}
)

func checkPackage(id string) error {
	if !dottedName.MatchString(id) {
		return fmt.Errorf("%w: %q is not an Android app: give a package name such as com.example.shop", adapters.ErrUnsupported, id)
	}
	return nil
}

func (p *performance) stop(ctx context.Context, id string) error {
	if err := checkPackage(id); err != nil {
		return err
	}
	return p.changeQuietly(ctx, adb.Cmd("am force-stop", id))
}

// aimAt checks an app's name, and finds whose copy of it is meant.
func (p *performance) aimAt(ctx context.Context, id string) error {
	if err := checkPackage(id); err != nil {
		return err
	}
	return p.learnUser(ctx)
}

func (p *performance) clearData(ctx context.Context, id string) error {
	if err := p.aimAt(ctx, id); err != nil {
		return err
	}
	return p.changePackage(ctx, adb.Cmd("pm clear", p.asUser(id)...), clearingForbidden, notInstalled)
}

func (p *performance) uninstall(ctx context.Context, id string) error {
	if err := checkPackage(id); err != nil {
		return err
	}
	// It goes for every user, or another's copy would block a build with a different signature.
	err := p.changePackage(ctx, adb.Cmd("pm uninstall", id).Within(p.transport.TransferTimeout()), notInstalled, notRemovable)
	if err == nil && id == adbKeyboardPackage {
		p.facts.update(func() { p.facts.hasADBKeyboard = false })
	}
	return err
}

// changePackage sends a command that says "Success" when it works, whatever its exit code.
func (p *performance) changePackage(ctx context.Context, command adb.Command, rejections ...rejection) error {
	result, err := p.change(ctx, command, rejections...)
	if err == nil && !successLine.MatchString(result.Text()) {
		return commandFailure(command, result)
	}
	return err
}

func (p *performance) setPermission(ctx context.Context, action adapters.Action) error {
	permission := action.Text
	if !dottedName.MatchString(permission) {
		return fmt.Errorf("%w: %q is not a permission: give a name such as android.permission.CAMERA", adapters.ErrUnsupported, permission)
	}
	if !strings.Contains(permission, ".") {
		permission = "android.permission." + strings.ToUpper(permission)
	}
	if err := p.aimAt(ctx, action.App.ID); err != nil {
		return err
	}
	command := adb.Cmd("pm grant", p.asUser(action.App.ID, permission)...)
	if action.Kind == adapters.Revoke {
		command = adb.Cmd("pm revoke", p.asUser(action.App.ID, permission)...)
	}
	return p.changeQuietly(ctx, command, grantingForbidden, notChangeable, notInstalled)
}

var errNotInstalled = errors.New("not installed")

// checkInstalled returns errNotInstalled unless the phone has all the packages.
func (d *device) checkInstalled(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		answer, err := d.ask(ctx, adb.Cmd("pm path", d.asUser(id)...))
		switch {
		case err != nil:
			return err
		case stillBooting.output.MatchString(answer):
			return stillBooting.err
		case !strings.Contains(answer, "package:/"):
			return fmt.Errorf("%s is %w", id, errNotInstalled)
		}
	}
	return nil
}

var userIDLine = regexp.MustCompile(`(?m)^\d{1,5}$`)

// learnUser finds who is in front, because pm and content otherwise act on the first user, or on all.
func (d *device) learnUser(ctx context.Context) error {
	answer, err := d.ask(ctx, adb.Cmd("am get-current-user"))
	user := userIDLine.FindString(answer)
	if user == "0" {
		if answer, err = d.ask(ctx, adb.Cmd("pm list users")); strings.Count(answer, "UserInfo{") < 2 {
			user = ""
		}
	}
	if err == nil {
		d.facts.update(func() { d.facts.user = user })
	}
	return err
}

// asUser puts the option that names the user before args, if the phone has several.
func (d *device) asUser(args ...string) []string {
	d.facts.mu.Lock()
	defer d.facts.mu.Unlock()
	if d.facts.user == "" {
		return args
	}
	return append([]string{"--user", d.facts.user}, args...)
}
