package handset

// A Network is a connection that the phone has up.
type Network struct {
	WiFi    bool // else cellular
	Address string
}

// Networks follows the radios' settings. The last one is the default.
func (h *Handset) Networks() (up []Network) {
	settings := h.Settings()
	if settings["mobile_data"] == "1" && settings["airplane_mode_on"] != "1" {
		up = append(up, Network{Address: "10.64.7.9"})
	}
	if settings["wifi_on"] == "1" {
		up = append(up, Network{WiFi: true, Address: "192.168.1.23"})
	}
	return up
}
