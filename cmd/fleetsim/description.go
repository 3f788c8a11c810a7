package main

import (
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/control"
)

// description is printed once every port is listening.
type description struct {
	ADBServer string            `json:"adb_server"`
	HDCServer string            `json:"hdc_server"`
	Control   string            `json:"control"`
	Phones    []control.Summary `json:"phones"`
}

func describe(rack *sim.Rack) description {
	d := description{ADBServer: rack.ADBServer(), HDCServer: rack.HDCServer(), Control: rack.Control()}
	for _, p := range rack.Phones() {
		d.Phones = append(d.Phones, control.Summarize(p))
	}
	return d
}

func (d description) String() string {
	var text strings.Builder
	for _, p := range d.Phones {
		fmt.Fprintf(&text, "%-8s  %-9s  %-17s  API %d  %4dx%d  %s\n", p.Serial, p.Platform, p.Model, p.API, p.Width, p.Height, p.Address)
	}
	if d.Control != "" {
		fmt.Fprintf(&text, "Control port: http://%s/phones\n", d.Control)
	}
	fmt.Fprintf(&text, "Use the phones with --adb-server %s --hdc-server %s. Press Ctrl-C to stop.\n", d.ADBServer, d.HDCServer)
	return text.String()
}
