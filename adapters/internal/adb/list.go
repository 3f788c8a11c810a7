package adb

import (
	"regexp"
	"strings"
)

// An Entry is one row of the server's device list.
type Entry struct {
	Serial string
	// State is the server's word, such as "device", "offline" or "no permissions".
	State       string
	USB         string // empty if the server does not tell
	TransportID string // likewise
	// SharedSerial is set if another row has the same Serial.
	SharedSerial bool
}

// Serials and one of the states hold spaces, so a row is split around its state.
const rowTail = `(?:\s+(\d\S*))?(\s+\w+:.*)?$`

var (
	knownRow = regexp.MustCompile(`^(.*?)\s+(?:(no permissions).*?|(device|offline|unauthorized|authorizing|connecting|recovery|sideload|rescue|bootloader|host))` + rowTail)
	// otherRow admits states that later servers add, in rows that are clearly rows.
	otherRow    = regexp.MustCompile(`^([^\t]+)\t([a-z]+)$|^(.+?) +([a-z]+)(?: +\d\S*)?((?: +\w+:\S*)* +transport_id:\d+)$`)
	usbField    = regexp.MustCompile(`\susb:(\S+)`)
	transportID = regexp.MustCompile(`\stransport_id:(\d+)`)
)

// ParseList reads a device list in the short or the long form, and skips other lines.
func ParseList(list string) []Entry {
	var entries []Entry
	rowsWithSerial := map[string]int{}
	for line := range strings.Lines(list) {
		if entry, ok := parseRow(strings.TrimRight(line, " \t\r\n")); ok {
			entries = append(entries, entry)
			rowsWithSerial[entry.Serial]++
		}
	}
	for i := range entries {
		entries[i].SharedSerial = rowsWithSerial[entries[i].Serial] > 1
	}
	return entries
}

func parseRow(row string) (Entry, bool) {
	var entry Entry
	var fields string
	if m := knownRow.FindStringSubmatch(row); m != nil {
		entry, fields = Entry{Serial: m[1], State: m[2] + m[3], USB: m[4]}, m[5]
	} else if m := otherRow.FindStringSubmatch(row); m != nil {
		entry, fields = Entry{Serial: m[1] + m[3], State: m[2] + m[4]}, m[5]
	} else {
		return Entry{}, false
	}
	if m := usbField.FindStringSubmatch(fields); m != nil {
		entry.USB = m[1]
	}
	if m := transportID.FindStringSubmatch(fields); m != nil {
		entry.TransportID = m[1]
	}
	return entry, true
}
