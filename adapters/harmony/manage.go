package harmony

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var noSuchApp = rejection{notInstalled, errNotInstalled}

// manage carries out the actions that apply to one app.
func (p *performance) manage(ctx context.Context, action adapters.Action) error {
	if err := checkApp(action.App); err != nil {
		return err
	}
	var err error
	switch id := action.App.ID; action.Kind {
	case adapters.Launch:
		if err = p.startApp(ctx, action.App, (*bundle).home); err == nil {
			err = p.awaitForeground(ctx, id)
		}
	case adapters.StopApp:
		err = p.demand(ctx, hdc.Cmd("aa force-stop", id), "force stop process successfully", noSuchApp)
	case adapters.ClearData:
		err = p.clearData(ctx, id)
	case adapters.Uninstall:
		defer p.catalog.forget(id)
		err = p.demand(ctx, hdc.Cmd("bm uninstall", "-n", id), "uninstall bundle successfully", noSuchApp)
	case adapters.Grant:
		err = p.permit(ctx, id, action.Text, "-g")
	case adapters.Revoke:
		err = p.permit(ctx, id, action.Text, "-c")
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", action.Kind, action.App.ID, err)
	}
	return nil
}

func (p *performance) clearData(ctx context.Context, id string) error {
	err := p.demand(ctx, hdc.Cmd("bm clean", "-n", id, "-d"), "clean bundle data files successfully", noSuchApp)
	if errors.Is(err, errSilent) { // here that is an answer
		err = fmt.Errorf("bm clean %w: it printed nothing", errNoSuccess)
	}
	if errors.Is(err, errNoSuccess) {
		return fmt.Errorf("%w: check that the app is installed and that the phone is in developer mode", err)
	}
	return err
}

var permissionName = regexp.MustCompile(`^\w[\w.]*$`)

func (p *performance) permit(ctx context.Context, id, permission, flag string) error {
	if !p.extras.get().grants {
		return fmt.Errorf("%w: this phone has no \"atm perm\" command, as is usual for those sold: answer the app's prompt instead", adapters.ErrUnsupported)
	}
	if !permissionName.MatchString(permission) {
		return fmt.Errorf("%w: %q is not a permission: give a name such as ohos.permission.CAMERA", adapters.ErrUnsupported, permission)
	}
	if !strings.Contains(permission, ".") {
		permission = "ohos.permission." + strings.ToUpper(permission)
	}
	// A reinstalled app has a new token, and the old one may be another app's.
	app, err := p.describeBundle(ctx, id)
	if err != nil {
		return err
	}
	token := strconv.FormatUint(app.Application.AccessToken, 10)
	return p.demand(ctx, hdc.Cmd("atm perm", flag, "-i", token, "-p", permission), "Success", rejection{
		regexp.MustCompile(`(?m)^(?:Failure|Error:)`),
		fmt.Errorf("%w: the phone will not change %s: check that the app asks for it and that a person could grant it", adapters.ErrUnsupported, permission),
	})
}

var linkScheme = regexp.MustCompile(`^[A-Za-z][\w+.-]*:`)

// openLink leaves the link out of its errors, as it may hold a token.
func (p *performance) openLink(ctx context.Context, link string, app adapters.App) error {
	scheme := strings.ToLower(strings.TrimSuffix(linkScheme.FindString(link), ":"))
	if scheme == "" {
		return fmt.Errorf("%w: the link has no scheme: write it like shop://basket", adapters.ErrUnsupported)
	}
	args := []string{"-U", link}
	if scheme == "http" || scheme == "https" {
		args = append(args, "-A", "ohos.want.action.viewData")
	}
	if app.ID == "" {
		if err := p.requireAwake(ctx); err != nil {
			return err
		}
		return p.start(ctx, args)
	}
	if err := checkApp(app); err != nil {
		return err
	}
	var host string
	if parsed, err := url.Parse(link); err == nil {
		host = parsed.Hostname()
	}
	return p.startApp(ctx, app, func(b *bundle) (ability, bool) { return b.opener(scheme, host) }, args...)
}
