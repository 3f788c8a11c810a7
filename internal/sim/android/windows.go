package android

import (
	"context"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// frontComponent is the resumed activity. A request for a permission is an activity of its own.
func (s *System) frontComponent(screen handset.Screen) string {
	switch {
	case screen.Dialog != nil && screen.Dialog.Kind == handset.PermissionDialog:
		pkg, classes := permissionController(s.api)
		return pkg + "/" + classes + ".permission.ui.GrantPermissionsActivity"
	case screen.App == apps.SettingsID && screen.Nested:
		return screen.App + "/.SubSettings"
	}
	return screen.App + "/" + mainClass(screen.App)
}

// focusTitle is the title of the focused window, which need not name an activity.
func (s *System) focusTitle(screen handset.Screen) string {
	switch {
	case screen.Locked && s.api >= 30:
		return "NotificationShade"
	case screen.Locked:
		return "StatusBar"
	case screen.Dialog == nil:
	case screen.Dialog.Kind == handset.ANRDialog:
		return "Application Not Responding: " + screen.App
	case screen.Dialog.Kind == handset.CrashDialog:
		if crashes := s.handset.Crashes(); len(crashes) > 0 {
			return "Application Error: " + crashes[len(crashes)-1].Package
		}
	}
	return qualified(s.frontComponent(screen))
}

func (s *System) focusLines(screen handset.Screen) string {
	focus, app := "Window{5c1d7e2 u0 "+s.focusTitle(screen)+"}", "ActivityRecord{2f6a90c u0 "+s.frontComponent(screen)+" t12}"
	if s.api < 29 {
		app = "AppWindowToken{91be3d7 token=Token{7a40c55 " + app + "}}"
	}
	if s.Strikes(faultNullFocus) {
		focus, app = "null", "null"
	} else if screen.Asleep {
		focus = "null"
	}
	lines := fmt.Sprintf("  mCurrentFocus=%s\n  mFocusedApp=%s\n", focus, app)
	if s.Staged(faultTwoDisplays) {
		lines = "  mCurrentFocus=null\n  mFocusedApp=ActivityRecord{6d02b1e u0 com.android.systemui/.subscreen.SubHomeActivity t9}\n\n" + lines
	}
	if s.Strikes(faultIdleDisplays) {
		lines = strings.Repeat("  mCurrentFocus=null\n  mFocusedApp=null\n\n", 2) + lines
	}
	return lines
}

// dumpWindows names the focus among the windows until API 28, and among the displays after.
func (s *System) dumpWindows(p *shell.Process) {
	screen, section := s.handset.Screen(), p.Arg(1)
	inWindows := s.api < 29 && !s.Strikes(faultFocusNotInWindows)
	if section == "" || section == "policy" {
		p.Printf("WINDOW MANAGER POLICY STATE (dumpsys window policy)\n    mAwake=%[1]t mScreenOnEarly=%[1]t mScreenOnFully=%[1]t\n    ", !screen.Asleep)
		if s.api < 26 {
			p.Printf("mShowingLockscreen=%t ", screen.Locked)
		}
		p.Printf(keyguardReport, screen.Locked, s.handset.Lock() == handset.PINLock)
	}
	if section == "" || section == "displays" {
		p.Printf(displaysReport, screen.Spec.Width, screen.Spec.Height, screen.Spec.Density)
		if !inWindows {
			p.Printf("%s\n", s.focusLines(screen))
		}
	}
	if section == "" || section == "windows" {
		p.Printf(windowsReport, qualified(s.frontComponent(screen)), screen.App, !screen.Asleep && !screen.Locked)
		if inWindows {
			p.Printf("%s", s.focusLines(screen))
		}
	}
}

func (s *System) dumpActivities(p *shell.Process) {
	screen := s.handset.Screen()
	record := "ActivityRecord{2f6a90c u0 " + s.frontComponent(screen) + " t12}"
	p.Printf(activityReport, screen.App, record)
	switch {
	case screen.Asleep || screen.Locked:
		p.Printf("    mLastPausedActivity: %s\n", record)
	case s.api >= 33:
		p.Printf("    topResumedActivity=%[1]s\n\n  ResumedActivity: %[1]s\n", record)
	case s.api >= 26:
		p.Printf("    mResumedActivity: %[1]s\n\n  ResumedActivity: %[1]s\n", record)
	default:
		p.Printf("    mResumedActivity: %s\n", record)
	}
	if s.api >= 26 {
		p.Printf("  KeyguardController:\n    mKeyguardShowing=%t\n", screen.Locked)
	}
}

const activityReport = `ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)
Display #0 (activities from top to bottom):
  * Task{8e3b4a1 #12 type=standard A=1000:%s U=0 visible=true mode=fullscreen sz=1}
    * Hist  #0: %s
`

const keyguardReport = `mShowingDream=false mDreamingLockscreen=%[1]t
    KeyguardServiceDelegate
      showing=%[1]t
      secure=%[2]t

`

const displaysReport = `WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
  Display: mDisplayId=0 rootTasks=2
    init=%[1]dx%[2]d %[3]ddpi cur=%[1]dx%[2]d

`

const windowsReport = `WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{a41f3b8 u0 StatusBar}:
    mOwnerUid=10121 showForAllUsers=true package=com.android.systemui appop=NONE
  Window #1 Window{5c1d7e2 u0 %s}:
    mOwnerUid=1000 showForAllUsers=false package=%s appop=NONE
    isVisible=%t

  mTopFocusedDisplayId=0
`

func (s *System) wm(_ context.Context, p *shell.Process) error {
	spec, overridden := s.handset.Spec(), s.Staged(faultSizeOverride)
	switch {
	case len(p.Args) > 1:
		return p.Fail(255, "Error: changing the display is not simulated")
	case p.Arg(0) == "size" && overridden:
		p.Printf("Physical size: %dx%d\nOverride size: %dx%d\n", 2*spec.Width, 2*spec.Height, spec.Width, spec.Height)
	case p.Arg(0) == "size":
		p.Printf("Physical size: %dx%d\n", spec.Width, spec.Height)
	case p.Arg(0) == "density" && overridden:
		p.Printf("Physical density: %d\nOverride density: %d\n", 2*spec.Density, spec.Density)
	case p.Arg(0) == "density":
		p.Printf("Physical density: %d\n", spec.Density)
	case p.Arg(0) == "dismiss-keyguard" && s.api >= 23:
		s.handset.DismissLock()
	default:
		return unknownCommand(p)
	}
	return nil
}
