package handset

import "fmt"

// NetDev is Linux's /proc/net/dev. Only the Wi-Fi link carries the Surroundings' traffic.
func (h *Handset) NetDev() []byte {
	const row = "%6s: %7d    1200    0    0    0     0          0         0 %8d     900    0    0    0     0       0          0\n"
	around := h.Surroundings()
	return fmt.Appendf(nil, "Inter-|   Receive                                                |  Transmit\n"+
		" face |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed\n"+row+row,
		"lo", 91_204, 91_204, "wlan0", around.Received, around.Sent)
}

// ProcUptime is Linux's /proc/uptime.
func (h *Handset) ProcUptime() []byte {
	return fmt.Appendf(nil, "%.2f %.2[1]f\n", h.Uptime().Seconds())
}
