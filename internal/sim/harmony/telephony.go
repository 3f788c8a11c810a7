package harmony

import (
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// dumpTelephony leaves out the slots that are empty.
func (s *System) dumpTelephony(p *shell.Process, _ []string) {
	p.Printf("TelephonyStateRegistry BindSpendTime = 3\nTelephonyStateRegistry ServiceRunningState = 1\n")
	state := map[handset.CallState]string{handset.Idle: "IDLE", handset.Ringing: "INCOMING", handset.OffHook: "ACTIVE"}[s.handset.Messages().Line]
	for slot, carrier := range s.handset.Surroundings().Carriers {
		if carrier != "" {
			p.Printf("SlotId = %d\nSimState = SIM_STATE_LOADED\nCardType = SINGLE_MODE_USIM_CARD\nLockReason = SIM_NONE\nCallState = CALL_STATUS_%s\n", slot, state)
			state = "IDLE"
		}
	}
	p.Printf("registrations: count= 1\nCallState Register: \n    { package: com.ohos.sceneboard pid: 4438 mask: 4 slotId: 0 }\n")
}
