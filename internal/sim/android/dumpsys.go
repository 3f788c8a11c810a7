package android

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) dumpsys(_ context.Context, p *shell.Process) error {
	screen := s.handset.Screen()
	switch p.Arg(0) {
	case "battery":
		p.Printf(batteryReport, screen.Spec.Battery)
	case "power":
		wakefulness, display := "Awake", "ON"
		if screen.Asleep {
			wakefulness, display = "Asleep", "OFF"
		}
		p.Printf(powerReport, wakefulness, screen.Spec.Battery, display)
	case "window":
		dumpWindows(p, screen)
	case "activity":
		p.Printf(activityReport, screen.App, frontComponent(screen))
	case "thermalservice":
		p.Printf("IsStatusOverride: false\nThermal Status: 0\n")
	default:
		return p.Fail(0, "Can't find service: %s", p.Arg(0))
	}
	return nil
}

func frontComponent(screen handset.Screen) string {
	if screen.App == apps.SettingsID && screen.Nested {
		return screen.App + "/.SubSettings"
	}
	return screen.App + "/" + mainClass(screen.App)
}

// dumpWindows names the focus only among the displays, as Android has since version 10.
func dumpWindows(p *shell.Process, screen handset.Screen) {
	component := frontComponent(screen)
	window := "Window{5c1d7e2 u0 " + qualified(component) + "}"
	focus := window
	if screen.Asleep {
		focus = "null"
	}
	section := p.Arg(1)
	if section == "" || section == "policy" {
		p.Printf(policyReport, !screen.Asleep)
	}
	if section == "" || section == "displays" {
		p.Printf(displaysReport, screen.Spec.Width, screen.Spec.Height, screen.Spec.Density, focus, component)
	}
	if section == "" || section == "windows" {
		p.Printf(windowsReport, window, screen.App, !screen.Asleep)
	}
}

const batteryReport = `Current Battery Service state:
  AC powered: false
  USB powered: true
  Wireless powered: false
  Max charging current: 500000
  Max charging voltage: 5000000
  Charge counter: 3828000
  status: 2
  health: 2
  present: true
  level: %d
  scale: 100
  voltage: 4212
  temperature: 284
  technology: Li-ion
`

const powerReport = `POWER MANAGER (dumpsys power)

Power Manager State:
  mDirty=0x0
  mWakefulness=%s
  mWakefulnessChanging=false
  mIsPowered=true
  mPlugType=2
  mBatteryLevel=%d

Display Power: state=%s
`

const activityReport = `ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)
Display #0 (activities from top to bottom):
  * Task{8e3b4a1 #12 type=standard A=1000:%[1]s U=0 visible=true mode=fullscreen sz=1}
    topResumedActivity=ActivityRecord{2f6a90c u0 %[2]s t12}
    * Hist  #0: ActivityRecord{2f6a90c u0 %[2]s t12}

  ResumedActivity: ActivityRecord{2f6a90c u0 %[2]s t12}
`

const policyReport = `WINDOW MANAGER POLICY STATE (dumpsys window policy)
    mAwake=%[1]t mScreenOnEarly=%[1]t mScreenOnFully=%[1]t
    mShowingDream=false mDreamingLockscreen=false
    KeyguardServiceDelegate
      showing=false
      secure=false

`

const displaysReport = `WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)
  Display: mDisplayId=0 rootTasks=2
    init=%[1]dx%[2]d %[3]ddpi cur=%[1]dx%[2]d

  mCurrentFocus=%[4]s
  mFocusedApp=ActivityRecord{2f6a90c u0 %[5]s t12}

`

const windowsReport = `WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{a41f3b8 u0 StatusBar}:
    mOwnerUid=10121 showForAllUsers=true package=com.android.systemui appop=NONE
  Window #1 %s:
    mOwnerUid=1000 showForAllUsers=false package=%s appop=NONE
    isVisible=%t

  mTopFocusedDisplayId=0
`
