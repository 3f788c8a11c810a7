package handset

import "fmt"

// ProvideProc hands over each file that Linux has in /proc, with what makes its content.
func (h *Handset) ProvideProc(provide func(name string, content func() []byte)) {
	provide("/proc/net/dev", h.netDev)
	provide("/proc/uptime", func() []byte { return fmt.Appendf(nil, "%.2f %.2[1]f\n", h.Uptime().Seconds()) })
	provide("/proc/sys/kernel/random/boot_id", func() []byte { return []byte(h.BootID() + "\n") })
}

// netDev puts all of the Surroundings' traffic on the Wi-Fi link.
func (h *Handset) netDev() []byte {
	const row = "%6s: %7d    1200    0    0    0     0          0         0 %8d     900    0    0    0     0       0          0\n"
	around := h.Surroundings()
	return fmt.Appendf(nil, "Inter-|   Receive                                                |  Transmit\n"+
		" face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed\n"+row+row,
		"lo", 91_204, 91_204, "wlan0", around.Received, around.Sent)
}
