package harmony

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	startSucceeded = "start ability successfully."

	noSuchAbility = "Error Code:10104001  Error Message:The specified ability does not exist"
	noSuchBundle  = "Error Code:10104002  Error Message:Failed to obtain specified bundle information."
	noMatch       = "Error Code:10103101  Error Message:Failed to find a matching application for implicit launch."
	screenLocked  = "Error Code:10106102  Error Message:The device screen is locked during the application launch, unlock screen failed."
)

// aa exits 0 whether or not it succeeds.
func (s *System) aa(ctx context.Context, p *shell.Process) error {
	switch p.Arg(0) {
	case "start":
		return s.start(ctx, p)
	case "force-stop":
		if _, installed := s.handset.App(p.Arg(1)); !installed {
			return report(p, "error: failed to force stop process.", noSuchBundle)
		}
		s.handset.Stop(p.Arg(1))
		return report(p, "force stop process successfully.")
	case "test":
		return s.test(ctx, p)
	case "dump":
		s.dumpMissions(p)
		return nil
	}
	return notACommand(p, "aa")
}

func startFailed(p *shell.Process, reason string) error {
	return report(p, "error: failed to start ability.", reason, "  Try the following:", "  > Check the parameters and the state of the device")
}

func (s *System) start(ctx context.Context, p *shell.Process) error {
	if err := handset.Wait(ctx, s.spec.Latency.Launch); err != nil {
		return err
	}
	if s.handset.Lock() != handset.PINLock && s.Strikes(faultLocks) {
		s.handset.SetLock(handset.SwipeLock, "")
	}
	bundle, ability, link := option(p.Args, "-b"), option(p.Args, "-a"), option(p.Args, "-U")
	app, installed := s.handset.App(bundle)
	handler, handled := s.handset.LinkHandler(link)
	handled = handled && (bundle == "" || bundle == handler.ID)
	browsed := !handled && bundle == "" && (strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://"))
	var err error
	switch {
	case bundle != "" && !installed:
		return startFailed(p, noSuchBundle)
	case bundle == "" && strings.HasPrefix(link, "tel:") && !s.handset.Screen().Locked:
		number, _ := url.PathUnescape(strings.TrimPrefix(link, "tel:"))
		err = s.handset.Dial(ctx, number, false)
	case ability == "" && !handled && !browsed:
		return startFailed(p, noMatch)
	case ability != "" && (!installed || !s.hasAbility(app, option(p.Args, "-m"), ability)):
		return startFailed(p, noSuchAbility)
	case s.handset.Screen().Locked:
		return startFailed(p, screenLocked)
	case bundle == apps.HarmonySettingsID && ability == s.entryOf(bundle).ability:
		_, err = s.handset.Launch(ctx, app, settingsPages[link])
	case browsed:
		err = s.handset.Browse(ctx, "com.huawei.hmos.browser", link)
	case handled:
		err = s.handset.OpenLink(ctx, link)
	case ability == s.entryOf(bundle).ability:
		_, err = s.handset.Launch(ctx, app, "")
	default: // Any other ability of the app starts, and shows nothing.
	}
	switch {
	case cutOff(ctx, err):
		return err
	case err != nil:
		return startFailed(p, noSuchBundle)
	}
	return s.acted(p, startSucceeded)
}

func (s *System) hasAbility(app *handset.App, module, name string) bool {
	return slices.ContainsFunc(s.modules(app), func(m moduleInfo) bool {
		return (module == "" || module == m.Name) &&
			slices.ContainsFunc(m.Abilities, func(a abilityInfo) bool { return a.Enabled && a.Name == name })
	})
}

const missionRecord = `    Mission ID #%[1]d  mission name #[#%[2]s:%[3]s:%[4]s]  lockedState #0  mission affinity #[]
      AbilityRecord ID #%[1]d
        app name [%[2]s]
        main name [%[4]s]
        bundle name [%[2]s]
        ability type [PAGE]
        state #%[5]s  start time [152523]
        app state #%[5]s
        ready #1  window attached #0  launcher #0
        callee connections:
        isKeepAlive: false
`

// extensionRecords is in the foreground even behind an app.
const extensionRecords = `  ExtensionRecords:
    uri [/com.ohos.sceneboard/engineservice/EngineServiceAbility1]
      AbilityRecord ID #18   state #FOREGROUND   start time [20029]
      main name [EngineServiceAbility]
      bundle name [com.ohos.sceneboard]
      ability type [UIEXTENSION]
      app state #BACKGROUND
`

// dumpMissions has no record for the launcher.
func (s *System) dumpMissions(p *shell.Process) {
	state := s.handset.State()
	p.Printf("User ID #100\n  current mission lists:{\n")
	for _, bundle := range state.Running {
		where := "BACKGROUND"
		if bundle == state.Package && !state.Locked && !state.Asleep {
			where = "FOREGROUND"
		}
		if e := s.entryOf(bundle); bundle != s.handset.Home().ID {
			p.Printf(missionRecord, s.handset.PID(bundle), bundle, e.module, e.ability, where)
		}
	}
	p.Printf(" }\n")
	if slices.Contains(p.Args, "-a") {
		p.Printf(extensionRecords)
	}
}
