package android

import (
	"context"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func namesOf(network handset.Network) (id int, legacy, transport, device string) {
	if network.WiFi {
		return 101, "WIFI", "WIFI", "wlan0"
	}
	return 100, "MOBILE[LTE]", "CELLULAR", "rmnet_data0"
}

func (s *System) dumpConnectivity(p *shell.Process) {
	networks, active := s.handset.Networks(), "none"
	if len(networks) > 0 {
		id, _, _, _ := namesOf(networks[len(networks)-1])
		active = strconv.Itoa(id)
	}
	p.Printf("NetworkProviders for:\n\nActive default network: %s\n\nCurrent Networks:\n", active)
	for _, network := range networks {
		id, legacy, transport, device := namesOf(network)
		p.Printf("  NetworkAgentInfo{network{%d}  handle{%d}  ni{%s CONNECTED extra: } lp{{InterfaceName: %s LinkAddresses: [ %s/24 ]}}  "+
			"nc{[ Transports: %s Capabilities: INTERNET&NOT_RESTRICTED&TRUSTED&NOT_VPN&VALIDATED]}}\n", id, int64(id)<<32|0xcafed00d, legacy, device, network.Address, transport)
	}
	p.Printf("\nNetwork Requests:\n  uid/pid:1000/1569 NetworkRequest [ LISTEN id=5, [ Transports: WIFI Capabilities: NOT_RESTRICTED&TRUSTED&NOT_VPN] ]\n")
}

func (s *System) ip(_ context.Context, p *shell.Process) error {
	if strings.TrimSuffix(strings.Join(p.Args, " "), " show") != "-o -4 addr" {
		return p.Fail(1, "ip: only -o -4 addr is simulated")
	}
	const line = "%d: %[2]s    inet %[3]s scope %[4]s %[2]s\\       valid_lft forever preferred_lft forever\n"
	p.Printf(line, 1, "lo", "127.0.0.1/8", "host")
	for i, network := range s.handset.Networks() {
		_, _, _, device := namesOf(network)
		p.Printf(line, 12+i, device, network.Address+"/24", "global")
	}
	return nil
}
