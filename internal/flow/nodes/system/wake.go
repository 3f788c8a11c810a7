package system

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var screenWake = flow.Type{
	Name: "ACTION_SCREEN_WAKE", Category: category, Reveals: true,
	Summary: "Lights the screen, darkens it, or lights and unlocks it. Where the phone reports its state, that is checked.",
	Params: []flow.Param{
		actionParam("What to do.", "wake", "sleep", "wake_and_unlock"),
		{Name: "password", Doc: "1 to 64 ASCII letters or digits; give it as a secret input. It is not typed on a phone that is unlocked."},
	},
	Success:   "screen_wake_success",
	Android:   flow.Standing{Note: "The wake, sleep and menu keys, then the password and Enter."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "`power-shell`, and a swipe. No password can be typed."},
	Run:       runWake,
}

var (
	passwordForm = regexp.MustCompile(`^[A-Za-z0-9]{1,64}$`)
	// Later blocks of these reports repeat the key with earlier values.
	androidPower = regexp.MustCompile(`\b(?:mWakefulness|getWakefulnessLocked\(\))=(\w+)`)
	harmonyPower = regexp.MustCompile(`Current State: (\w+)`)
	lockScreen   = regexp.MustCompile(`(?i)^android$|systemui|keyguard|lockscreen|\.aod`)
	lockFlag     = regexp.MustCompile(`(?:\b(?:m(?:Showing|Dreaming)Lockscreen|isStatusBarKeyguard)|KeyguardServiceDelegate\s+showing)=(true|false)`)
)

func runWake(ctx context.Context, v *flow.Visit) error {
	action, err := tool.Choice(v, "action")
	switch {
	case err != nil:
		return v.Report(err)
	case action == "wake_and_unlock" && tool.OnHarmony(v):
		return v.Report(perform(ctx, v, "Wake and unlock the screen", adapters.Action{Kind: adapters.Wake}))
	}
	if _, err := v.Act(ctx, "power", func() (*flow.Move, error) { return powerMove(v, action), nil }); err != nil {
		return v.Report(err)
	}
	if action == "wake_and_unlock" {
		return unlock(ctx, v)
	}
	if state, err := powerState(ctx, v); err == nil && !follows(action, state) {
		return tool.Await(v, errors.New("the screen did not follow: check for a cover, or an app that keeps it on"))
	}
	return v.Report(nil)
}

func powerMove(v *flow.Visit, action string) *flow.Move {
	summary, key, verb := "Wake the screen", "224", "wakeup"
	if action == "sleep" {
		summary, key, verb = "Turn the screen off", "223", "suspend"
	}
	if tool.OnHarmony(v) {
		return tool.Order{Summary: summary, Words: []string{"power-shell", verb}}.Move()
	}
	move := tool.Key(v, summary, key).Move()
	if password, press := v.Text("password"), move.Do; action == "wake_and_unlock" && password != "" {
		move.Do = func(ctx context.Context, device adapters.Device) (string, error) {
			if !passwordForm.MatchString(v.Environment().Reveal(password)) {
				return "", errors.New("the password is not 1 to 64 ASCII letters or digits: correct it")
			}
			return press(ctx, device)
		}
	}
	return move
}

func powerState(ctx context.Context, v *flow.Visit) (string, error) {
	pattern, words := androidPower, []string{"dumpsys", "power"}
	if tool.OnHarmony(v) {
		pattern, words = harmonyPower, []string{"hidumper", "-s", "PowerManagerService", "-a", "-s"}
	}
	found, err := tool.Read(ctx, v, pattern, words...)
	if err != nil {
		return "", err
	}
	return found[0], nil
}

// follows reports whether the screen did as it was told. A screen saver is neither woken nor dark.
func follows(action, state string) bool {
	lit := state == "Awake" || state == "AWAKE" || state == "DIM"
	return state != "Dreaming" && lit == (action == "wake")
}

func isLocked(ctx context.Context, v *flow.Visit) (locked, told bool) {
	report, _ := v.Query(ctx, "dumpsys window") // A lost phone has halted the run.
	for _, flag := range lockFlag.FindAllStringSubmatch(report.Stdout, -1) {
		locked, told = locked || flag[1] == "true", true
	}
	return locked, told
}

// showsApp tells by the screen that a phone is unlocked. It goes around Visit.Look, which would try to unlock it.
func showsApp(ctx context.Context, v *flow.Visit) bool {
	var screen adapters.Screen
	err := v.Read(ctx, func(device adapters.Device) (err error) {
		screen, err = device.Observe(ctx)
		return err
	})
	return err == nil && screen.Package != "" && !lockScreen.MatchString(screen.Package)
}

// unlock sends nothing to a phone that is unlocked, where the password and Enter would reach an app.
func unlock(ctx context.Context, v *flow.Visit) error {
	const keypadTime, typingTime = 500 * time.Millisecond, 200 * time.Millisecond
	locked, told := isLocked(ctx, v)
	if told && !locked || !told && showsApp(ctx, v) {
		return v.Report(nil)
	}
	if err := tool.Key(v, "Ask the lock screen to open", "82").Send(ctx, v, "menu"); err != nil {
		return v.Report(err)
	}
	if password := v.Text("password"); password != "" {
		if tool.Waiting(v, "keypad", keypadTime) {
			return v.Again(keypadTime)
		}
		if _, err := v.Act(ctx, "password", func() (*flow.Move, error) { return passwordMove(v, password), nil }); err != nil {
			return v.Report(err)
		}
		if tool.Waiting(v, "typing", typingTime) {
			return v.Again(typingTime)
		}
		if err := tool.Key(v, "Confirm the password", "66").Send(ctx, v, "enter"); err != nil {
			return v.Report(err)
		}
	}
	if locked {
		return tool.Await(v, errors.New("the lock screen stays up: check the password"))
	}
	return v.Report(nil)
}

func passwordMove(v *flow.Visit, password string) *flow.Move {
	return &flow.Move{Summary: "Type the password", Do: func(ctx context.Context, device adapters.Device) (string, error) {
		output, err := tool.Run(ctx, device, "input", "text", v.Environment().Reveal(password))
		if err != nil && output != "" {
			// What the tool printed may repeat the password.
			err = errors.New("the phone refused the password's keys: check that it takes input over adb")
		}
		return "", err
	}}
}
