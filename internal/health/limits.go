// Package health keeps sick phones from work and brings them back. A host's Carer judges and treats
// its phones, the server's Warden says when it may, and Alerts tell of phones that were lost together.
package health

import (
	"fmt"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
)

// A phone must get this far inside a limit to return, or it would come and go with every task.
const (
	coolingMargin  = 3 // °C
	chargingMargin = 5 // percent
	megabyte       = 1e6
)

// The probes, as their holds name them.
const (
	heatProbe     = "the heat probe"
	batteryProbe  = "the battery probe"
	storageProbe  = "the storage probe"
	linkProbe     = "the link probe"
	screenProbe   = "the screen probe"
	recoveryProbe = "its host's recovery"
)

// pastLimits gives a reason for each probe whose limit the phone is past, given those that it was past before.
// A reading that the phone lacks holds nothing against it.
func pastLimits(limits config.Config, phone devicepool.Phone, before map[string]string) map[string]string {
	past := map[string]string{}
	if most, now := float64(limits.MaxTemperature), phone.Temperature; most > 0 && now != nil {
		if *now > most || before[heatProbe] != "" && *now > most-coolingMargin {
			past[heatProbe] = fmt.Sprintf("it is at %.1f °C, and must cool to %.0f °C; give it air, or raise max_temperature", *now, most-coolingMargin)
		}
	}
	if least, now := limits.MinBattery, phone.Battery; least > 0 && now != nil {
		if *now < least || before[batteryProbe] != "" && *now < least+chargingMargin {
			past[batteryProbe] = fmt.Sprintf("its battery is at %d%%, and must charge to %d%%; check its cable and its hub's power", *now, least+chargingMargin)
		}
	}
	if least, now := float64(limits.MinStorageMB), phone.FreeStorage; least > 0 && now != nil {
		if free := float64(*now) / megabyte; free < least {
			past[storageProbe] = fmt.Sprintf("it has %d MB free, and needs %.0f MB; remove apps or files from it", int64(free), least)
		}
	}
	return past
}
