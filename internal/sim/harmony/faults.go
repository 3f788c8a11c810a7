package harmony

const (
	faultUnsigned        = "install-unsigned"
	faultOlderSDK        = "install-older-sdk"
	faultLocks           = "screen-locks"
	faultSleeps          = "screen-sleeps"
	faultStalls          = "uitest-stalls"
	faultUINotReady      = "ui-not-ready"
	faultAbilityRenamed  = "ability-renamed"
	faultTextLost        = "text-not-entered"
	faultTextGarbled     = "text-garbled"
	faultSwipeIgnored    = "list-ignores-swipe"
	faultNewSpelling     = "render-resolution"
	faultFoldable        = "foldable"
	faultLinkLost        = "link-lost-after-action"
	faultInjection       = "injection-fails"
	faultArrayDump       = "dump-as-array"
	faultEmptyPrompt     = "prompt-without-children"
	faultOldTools        = "old-tools"
	faultNoDeveloperMode = "not-developer-mode"
	faultUserBuild       = "user-build"
	faultBrightnessStuck = "brightness-stuck"
	faultMinimal         = "minimal-phone"
)

// Faults describes, by name, what can go wrong on the phone itself.
var Faults = map[string]string{
	faultUnsigned:        "an install fails with code 9568320, no signature file",
	faultOlderSDK:        "an install fails with code 9568297, older sdk version in the device",
	faultLocks:           "a swipe lock is set just before a launch, which fails with 10106102; the lock stays set",
	faultSleeps:          "the screen goes dark just before a touch, which answers No Error",
	faultStalls:          "a uitest command hangs, as one does when another is running",
	faultUINotReady:      "a dump fails with Get window nodes failed, and leaves an empty file",
	faultAbilityRenamed:  "every app's ability has a dotted prefix that its main element lacks; the short name gets 10104001",
	faultTextLost:        "typing answers No Error and enters nothing",
	faultTextGarbled:     "each character outside ASCII is typed as a question mark",
	faultSwipeIgnored:    "swipe and drag scroll nothing; only a fling that ends 50 px inside the edges does",
	faultNewSpelling:     "the screen is described as on newer systems, whatever the API level",
	faultFoldable:        "a dark second panel is listed before the one in use",
	faultLinkLost:        "an input or a launch takes effect and the reply is E002106",
	faultInjection:       "an input does nothing and prints a reason, with status 0",
	faultArrayDump:       "a dump is an array of windows even without -i",
	faultEmptyPrompt:     "a permission prompt is a UIExtensionComponent with no children",
	faultOldTools:        "there is no uiInput text and no bm dump -a -l",
	faultNoDeveloperMode: "bm clean does nothing and prints nothing",
	faultUserBuild:       "atm has no perm command and power-shell no display command, as on phones that are sold",
	faultBrightnessStuck: "setting the brightness reports success and changes nothing",
	faultMinimal:         "of the system commands, only uitest dumpLayout and uitest uiInput exist",
}
