package android

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// thermalSteps are the battery temperatures, in °C, at which the thermal status rises by one.
var thermalSteps = []float64{39, 42, 45, 50, 55, 60}

func (s *System) dumpsys(_ context.Context, p *shell.Process) error {
	report, ok := map[string]func(*shell.Process){
		"battery": s.dumpBattery, "power": s.dumpPower, "window": s.dumpWindows, "activity": s.dumpActivities,
		"package": s.dumpPackage, "thermalservice": s.dumpThermal, "SurfaceFlinger": s.dumpDisplays, "input_method": s.dumpKeyboard,
		"notification": s.dumpNotifications, "telephony.registry": s.dumpTelephony, "audio": s.dumpAudio, "sensorservice": s.dumpSensors, "location": s.dumpLocation,
		"connectivity": s.dumpConnectivity,
	}[p.Arg(0)]
	if !ok || p.Arg(0) == "thermalservice" && s.api < 29 || !s.serviceAnswers(p.Arg(0)) {
		return p.Fail(0, "Can't find service: %s", p.Arg(0))
	}
	report(p)
	return nil
}

func (s *System) dumpBattery(p *shell.Process) {
	vitals, present := s.handset.Vitals(), !s.Strikes(faultBatteryAbsent)
	status, health := 3, 2
	switch {
	case !present:
		status, vitals.Battery, vitals.Celsius = 1, 0, 0
	case vitals.Charging && vitals.Battery == 100:
		status = 5
	case vitals.Charging:
		status = 2
	}
	if vitals.Celsius >= 50 {
		health = 3
	}
	if s.Strikes(faultBatteryVendorBlock) {
		p.Printf(vendorBatteryReport)
	}
	p.Printf(batteryReport, vitals.Charging, status, health, present, vitals.Battery, 10*vitals.Celsius)
	if s.Strikes(faultBatteryExtraKeys) {
		p.Printf("  Charging state: 1\n  Capacity level: 3\n  mSecPlugTypeSummary: 2\n  LED Charging: true\n  Adaptive Fast Charging Settings: true\n  USB temperature: 0\n")
	}
	if s.Strikes(faultRepeatedKeys) {
		p.Printf("Last Battery Service state:\n  status: 3\n  level: 3\n  scale: 100\n  temperature: 990\n")
	}
}

func (s *System) dumpPower(p *shell.Process) {
	state, stale := [2]string{"Awake", "ON"}, [2]string{"Asleep", "OFF"}
	if s.handset.Screen().Asleep {
		state, stale = stale, state
	}
	vitals := s.handset.Vitals()
	p.Printf(powerReport, state[0], vitals.Charging, vitals.Battery, state[1])
	if s.Strikes(faultRepeatedKeys) {
		p.Printf("\nPower history:\n  mWakefulness=%s\n", stale[0])
	}
}

func (s *System) dumpThermal(p *shell.Process) {
	status, celsius := 0, s.handset.Vitals().Celsius
	for _, step := range thermalSteps {
		if celsius >= step {
			status++
		}
	}
	p.Printf("IsStatusOverride: false\nThermal Status: %d\n", status)
}

func (s *System) dumpDisplays(p *shell.Process) {
	p.Printf("Display %s (HWC display 0): port=0 pnpId=SIM displayName=\"EMU_display_0\"\n", mainDisplay)
	if s.Staged(faultTwoDisplays) {
		p.Printf("Display %s (HWC display 1): port=1 pnpId=SIM displayName=\"EMU_display_1\"\n", coverDisplay)
	}
}

const batteryReport = `Current Battery Service state:
  AC powered: false
  USB powered: %t
  Wireless powered: false
  Max charging current: 500000
  Max charging voltage: 5000000
  Charge counter: 3828000
  status: %d
  health: %d
  present: %t
  level: %d
  scale: 100
  voltage: 4212
  temperature: %.0f
  technology: Li-ion
`

const vendorBatteryReport = `Current OPLUS Battery Service state:
  Charger voltage : 4983
  Battery current : -412
  ChargerTechnology: 0
  PlugType: 2
  level: 3
  PhoneTemp: 310
  temperature: 0
`

const powerReport = `POWER MANAGER (dumpsys power)

Power Manager State:
  mDirty=0x0
  mWakefulness=%s
  mWakefulnessChanging=false
  mIsPowered=%t
  mPlugType=2
  mBatteryLevel=%d

Display Power: state=%s
`
