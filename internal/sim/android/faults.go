package android

import (
	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	faultNeverIdle          = "never-idle"
	faultNullRoot           = "null-root"
	faultDumpCutShort       = "dump-cut-short"
	faultThemeStackTrace    = "theme-stack-trace"
	faultAutomationTaken    = "automation-taken"
	faultEmojiBreaksDump    = "emoji-breaks-dump"
	faultEmojiAsDots        = "emoji-as-dots"
	faultTwoDisplays        = "two-displays"
	faultSecureScreen       = "secure-screen"
	faultSizeOverride       = "size-override"
	faultFocusNotInWindows  = "focus-not-in-windows"
	faultNullFocus          = "null-focus"
	faultIdleDisplays       = "idle-displays"
	faultNoScreenrecord     = "no-screenrecord"
	faultInputRefused       = "input-refused"
	faultInputRefusedNewer  = "input-refused-newer"
	faultUnicodeKillsInput  = "unicode-kills-input"
	faultTypingOutrunsApp   = "typing-outruns-app"
	faultActivityMissing    = "activity-missing"
	faultMonkeyFails        = "monkey-fails"
	faultInstallRestricted  = "install-restricted"
	faultInstallHangs       = "install-hangs"
	faultInstallNoSpace     = "install-no-space"
	faultMessagesDenied     = "messages-denied"
	faultClearForbidden     = "clear-forbidden"
	faultClearRefused       = "clear-refused"
	faultGrantRefused       = "grant-refused"
	faultSettingsRefused    = "settings-refused"
	faultSeveralUsers       = "several-users"
	faultPackageServiceLate = "package-service-late"
	faultServicesLate       = "services-late"
	faultStuckBooting       = "stuck-booting"
	faultBatteryExtraKeys   = "battery-extra-keys"
	faultBatteryVendorBlock = "battery-vendor-block"
	faultBatteryAbsent      = "battery-absent"
	faultRepeatedKeys       = "repeated-keys"
	faultNoiseBefore        = "noise-before"
	faultNoiseAfter         = "noise-after"
	faultEmptyReply         = "empty-reply"
	faultBabble             = "babble"
	faultMinimal            = "minimal"
	faultServerWontStart    = "uiautomator2-wont-start"
	faultServerDies         = "uiautomator2-dies"
	faultServerHangs        = "uiautomator2-hangs"
	faultPortalDies         = "portal-dies"
	faultPortalHangs        = "portal-hangs"
)

// Faults lists what can be staged on an Android phone, its connection included.
func Faults() []handset.Fault {
	return []handset.Fault{
		{Name: faultNeverIdle, Description: "the screen never goes idle, so a dump fails and the UiAutomator2 server waits"},
		{Name: faultNullRoot, Description: "a dump finds no window"},
		{Name: faultDumpCutShort, Description: "a dump stops halfway through its XML"},
		{Name: faultThemeStackTrace, Description: "a dump prints a stack trace and then works"},
		{Name: faultAutomationTaken, Description: "another automation client is connected, so a dump is killed"},
		{Name: faultEmojiBreaksDump, Description: "a dump dies of an illegal character"},
		{Name: faultEmojiAsDots, Description: "a dump shows each emoji as two dots"},
		{Name: faultTwoDisplays, Description: "the phone is a foldable with a dark cover screen"},
		{Name: faultSecureScreen, Description: "a screenshot is black"},
		{Name: faultSizeOverride, Description: "the resolution is lowered"},
		{Name: faultFocusNotInWindows, Description: "dumpsys window windows names no focus"},
		{Name: faultNullFocus, Description: "the focused window is null"},
		{Name: faultIdleDisplays, Description: "two displays with a null focus are listed before the real one"},
		{Name: faultNoScreenrecord, Description: "screenrecord is missing"},
		{Name: faultInputRefused, Description: "input lacks INJECT_EVENTS"},
		{Name: faultInputRefusedNewer, Description: "input lacks INJECT_EVENTS, in newer words"},
		{Name: faultUnicodeKillsInput, Description: "typing outside ASCII kills input"},
		{Name: faultTypingOutrunsApp, Description: "the app hears only the first 16 characters of an input text"},
		{Name: faultActivityMissing, Description: "am start opens nothing and exits 0"},
		{Name: faultMonkeyFails, Description: "monkey opens the app and exits 251"},
		{Name: faultInstallRestricted, Description: "an install is cancelled by the user"},
		{Name: faultInstallHangs, Description: "an install waits on a prompt"},
		{Name: faultInstallNoSpace, Description: "an install finds no room"},
		{Name: faultMessagesDenied, Description: "The shell may not read messages or the call log"},
		{Name: faultClearForbidden, Description: "pm clear is forbidden"},
		{Name: faultClearRefused, Description: "pm clear lacks CLEAR_APP_USER_DATA"},
		{Name: faultGrantRefused, Description: "permissions cannot be granted or revoked"},
		{Name: faultSettingsRefused, Description: "settings cannot be written"},
		{Name: faultSeveralUsers, Description: "there is a work profile and a locked user"},
		{Name: faultPackageServiceLate, Description: "the package service is missing though the phone has booted"},
		{Name: faultServicesLate, Description: "whichever system service is asked is missing"},
		{Name: faultStuckBooting, Description: "the boot never completes"},
		{Name: faultBatteryExtraKeys, Description: "the battery report has keys that end in familiar names"},
		{Name: faultBatteryVendorBlock, Description: "the battery report starts with a vendor's block"},
		{Name: faultBatteryAbsent, Description: "there is no battery"},
		{Name: faultRepeatedKeys, Description: "reports repeat keys with stale values"},
		{Name: faultNoiseBefore, Description: "a tool prints a warning before its output"},
		{Name: faultNoiseAfter, Description: "a tool prints a warning after its output"},
		{Name: faultEmptyReply, Description: "a command line runs and its output is lost"},
		{Name: faultBabble, Description: "a command line prints without end"},
		{Name: faultMinimal, Description: "only uiautomator and input exist"},
		{Name: adb.FaultSharedSerial, Description: "the serial is 0123456789ABCDEF"},
		{Name: adb.FaultSharedSerialNewer, Description: "the serial is 0123456789ABCDEF, and adb refuses it in newer words"},
		{Name: adb.FaultMDNSSerial, Description: "the serial is an mDNS name with a space"},
		{Name: adb.FaultUnauthorized, Description: "the host's key is not accepted"},
		{Name: adb.FaultOffline, Description: "the phone is offline"},
		{Name: adb.FaultOfflineUntilReconnect, Description: "the phone is offline until adb reconnect"},
		{Name: adb.FaultNoPermissions, Description: "the host may not open the USB node"},
		{Name: adb.FaultNoPermissionsUdev, Description: "the host may not open the USB node, in other words"},
		{Name: adb.FaultServerRestart, Description: "the adb server restarts"},
		{Name: adb.FaultUnresponsive, Description: "the phone is listed and answers nothing"},
		{Name: adb.FaultCRLFShell, Description: "there is no shell_v2, and shell turns LF into CRLF"},
		{Name: faultServerWontStart, Description: "the UiAutomator2 server crashes as it starts"},
		{Name: faultServerDies, Description: "the UiAutomator2 server crashes on a request"},
		{Name: faultServerHangs, Description: "the UiAutomator2 server never answers a request"},
		{Name: faultPortalDies, Description: "Portal's accessibility service is gone"},
		{Name: faultPortalHangs, Description: "Portal never answers a request"},
	}
}
