package android

import (
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// A roster gives a phone the same key and device for as long as it stays listed.
type roster struct {
	attached map[identity]attachment
}

type identity struct {
	serial, transportID string
	// twin counts earlier rows that the server gives no way to tell from this one.
	twin int
}

type attachment struct {
	key    string
	device *device
	// detach ends the device's backend.
	detach func()
}

func (r *roster) update(entries []adb.Entry, attach func(adb.Entry) attachment) []adapters.Link {
	links := make([]adapters.Link, 0, len(entries))
	listed := make(map[identity]attachment, len(entries))
	for _, entry := range entries {
		id := identity{serial: entry.Serial, transportID: entry.TransportID}
		for listed[id].device != nil {
			id.twin++
		}
		phone, known := r.attached[id]
		if !known {
			phone = attach(entry)
		}
		phone.device.transport.Update(entry)
		listed[id] = phone
		state, reason := linkState(entry)
		links = append(links, adapters.Link{
			Key: phone.key, Platform: adapters.Android, Serial: entry.Serial, USB: entry.USB,
			State: state, Reason: reason, Device: phone.device,
		})
	}
	for id, phone := range r.attached {
		if _, stays := listed[id]; !stays {
			phone.device.transport.Retire()
			phone.detach()
		}
	}
	r.attached = listed
	return links
}

func linkState(entry adb.Entry) (state adapters.LinkState, reason string) {
	switch entry.State {
	case "device":
		if entry.SharedSerial && entry.TransportID == "" {
			return adapters.Offline, "another phone has the same serial, and this adb server cannot tell them apart: update adb, or unplug one"
		}
		return adapters.Online, ""
	case "unauthorized", "authorizing":
		return adapters.Unauthorized, "the phone has not accepted this computer's key: unlock it and allow USB debugging"
	case "no permissions":
		return adapters.Unauthorized, "the adb server has no permission to open the USB device: install the udev rule, add its user to the plugdev group and replug the phone"
	case "offline":
		return adapters.Offline, "the phone does not answer adb: check its cable or network, and replug it if this lasts"
	case "connecting":
		return adapters.Offline, "adb is still connecting to the phone: check its network if this lasts"
	}
	return adapters.Offline, fmt.Sprintf("adb lists the phone as %q: restart it into Android", entry.State)
}
