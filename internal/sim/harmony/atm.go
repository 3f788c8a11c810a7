package harmony

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// atm is the access token manager, which knows an app by its token's number.
func (s *System) atm(_ context.Context, p *shell.Process) error {
	installed := s.handset.Installed()
	at := slices.IndexFunc(installed, func(app *handset.App) bool {
		return option(p.Args, "-i") == fmt.Sprint(tokenID(app.ID)) || p.Arg(0) == "dump" && option(p.Args, "-b") == app.ID
	})
	switch {
	case p.Arg(0) == "help":
		return s.atmHelp(p)
	case p.Arg(0) == "dump" && at < 0:
		return report(p)
	case p.Arg(0) == "dump":
		return s.dumpToken(p, installed[at])
	case p.Arg(0) != "perm" || s.Strikes(faultUserBuild):
		return notACommand(p, "atm")
	}
	change := s.handset.Revoke
	if slices.Contains(p.Args, "-g") {
		change = s.handset.Grant
	}
	if at < 0 || change(installed[at].ID, option(p.Args, "-p")) != nil {
		return report(p, "Failure")
	}
	return report(p, "Success")
}

// atmHelp tells how the phone was built, so it uses up no strike.
func (s *System) atmHelp(p *shell.Process) error {
	p.Printf("usage: atm <command> <option>\nThese are common atm commands list:\n  help    list available commands\n  dump    dump system command\n")
	if !s.handset.Staged(faultUserBuild) {
		p.Printf("  perm    grant/cancel permission\n")
	}
	return nil
}

// dumpToken only looks like JSON: each permission ends with a comma too many.
func (s *System) dumpToken(p *shell.Process, app *handset.App) error {
	key := "tokenID"
	if s.spec.API >= newerAPI {
		key = "tokenId"
	}
	var states []string
	for _, permission := range app.Permissions {
		states = append(states, fmt.Sprintf("    {\n      \"permissionName\": %q,\n      \"grantStatus\": %d,\n      \"grantFlag\": 0,\n    }",
			permission, s.grantStatus(app, permission)))
	}
	p.Printf("{\n  %q: %d,\n  \"userId\": 100,\n  \"bundleName\": %q,\n  \"instIndex\": 0,\n", key, tokenID(app.ID), app.ID)
	return report(p, `  "permStateList": [`, strings.Join(states, ",\n"), "  ]", "}")
}
