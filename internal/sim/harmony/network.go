package harmony

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) dumpConnection(p *shell.Process, _ []string) {
	if len(s.handset.Networks()) == 0 {
		p.Printf("Net connect Info:\n\tdefaultNetSupplier_ is nullptr\n\tSupplierId: \n\tNetId: 0\n\tConnStat: 0\n\tIsAvailable: \n")
		return
	}
	p.Printf("Net connect Info:\n\tSupplierId: 1003\n\tNetId: 101\n\tConnStat: 1\n\tIsAvailable: 1\n\tIsRoaming: 0\n")
}

func (s *System) ifconfig(_ context.Context, p *shell.Process) error {
	const entry = "%-9s Link encap:%s\n          inet addr:%s  Mask:%s \n          UP %s RUNNING  MTU:1500  Metric:1\n\n"
	p.Printf(entry, "lo", "Local Loopback  ", "127.0.0.1", "255.0.0.0", "LOOPBACK")
	for _, network := range s.handset.Networks() {
		device := "rmnet0"
		if network.WiFi {
			device = "wlan0"
		}
		p.Printf(entry, device, "Ethernet  HWaddr 02:00:00:00:00:01", network.Address, "255.255.255.0", "BROADCAST")
	}
	return nil
}
