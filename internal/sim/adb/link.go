package adb

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// The faults of a phone's connection.
const (
	FaultSharedSerial          = "shared-serial"
	FaultSharedSerialNewer     = "shared-serial-newer"
	FaultMDNSSerial            = "mdns-serial"
	FaultUnauthorized          = "unauthorized"
	FaultOffline               = "offline"
	FaultOfflineUntilReconnect = "offline-until-reconnect"
	FaultNoPermissions         = "no-permissions"
	FaultNoPermissionsUdev     = "no-permissions-udev"
	FaultServerRestart         = "server-restart"
	FaultUnresponsive          = "unresponsive"
	FaultCRLFShell             = "crlf-shell"
)

// state is a device's state, as the device list words it.
type state string

const (
	absent       state = ""
	online       state = "device"
	offline      state = "offline"
	unauthorized state = "unauthorized"

	wrongRules             = "user in plugdev group; are your udev rules wrong?"
	missingRules           = "missing udev rules? user is in the plugdev group"
	udevAdvice             = "; see [http://developer.android.com/tools/device.html]"
	wrongUdevRules   state = "no permissions (" + wrongRules + ")" + udevAdvice
	missingUdevRules state = "no permissions (" + missingRules + ")" + udevAdvice
)

const noPermissionsReason = `insufficient permissions for device: %s
See [http://developer.android.com/tools/device.html] for more information`

const unauthorizedReason = `device unauthorized.
This adb server's $ADB_VENDOR_KEYS is not set
Try 'adb kill-server' if that seems wrong.
Otherwise check for a confirmation dialog on your device.`

// refusal says why a device in this state takes no request.
func (s state) refusal() error {
	switch s {
	case online:
		return nil
	case unauthorized:
		return errors.New(unauthorizedReason) //nolint:staticcheck // adb's own words.
	case wrongUdevRules:
		return fmt.Errorf(noPermissionsReason, wrongRules)
	case missingUdevRules:
		return fmt.Errorf(noPermissionsReason, missingRules)
	default:
		return errors.New("device offline")
	}
}

// overNetwork is the state of the same phone when it is attached by TCP.
func (s state) overNetwork() state {
	switch s {
	case absent:
		return offline
	case wrongUdevRules, missingUdevRules:
		return online
	default:
		return s
	}
}

// appearance is how a device looks to a host.
type appearance struct {
	serial             string
	state              state
	wireless, oldShell bool
}

// link is an appearance for as long as it lasts.
type link struct {
	appearance
	cable context.Context //nolint:containedctx // It is the lifetime of the link, not of a call.
}

func appearanceOf(system System, unplugged bool) appearance {
	api, _ := strconv.Atoi(system.Property("ro.build.version.sdk"))
	a := appearance{
		serial: system.Property("ro.serialno"), state: online,
		wireless: system.Staged(FaultMDNSSerial), oldShell: api < firstFramedAPI || system.Staged(FaultCRLFShell),
	}
	if a.wireless {
		a.serial = "adb-" + a.serial + "-lL2him (2)._adb-tls-connect._tcp"
	}
	switch {
	case unplugged || !system.Powered():
		a.state = absent
	case system.Staged(FaultOffline), system.Staged(FaultOfflineUntilReconnect):
		a.state = offline
	case system.Staged(FaultUnauthorized):
		a.state = unauthorized
	case system.Staged(FaultNoPermissions):
		a.state = wrongUdevRules
	case system.Staged(FaultNoPermissionsUdev):
		a.state = missingUdevRules
	}
	return a
}

func (a appearance) features() string {
	if a.oldShell {
		return ""
	}
	return features
}
