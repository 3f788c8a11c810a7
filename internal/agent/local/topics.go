package local

import (
	"slices"

	"github.com/phonefleet/phonefleet/internal/agent/terms"
)

// A topic says under which headings phone makers tend to file some things. It
// only orders the search, and proves nothing.
type topic struct{ things, headings []string }

func filed(things, headings string) topic { return topic{terms.Of(things), terms.Of(headings)} }

var topics = []topic{
	filed("wifi airplane hotspot tethering vpn sim roaming cellular mobile dns data", "network internet connections wireless wifi"),
	filed("bluetooth nfc cast usb printing pairing", "connected connections connectivity wireless"),
	filed("dark theme brightness font timeout rotate rotation wallpaper night sleep resolution", "display appearance brightness"),
	filed("volume ringtone vibrate vibration silent mute disturb", "sound audio notifications"),
	filed("saver charging charge power", "battery power"),
	filed("version model build serial imei kernel legal uptime patch manufacturer", "about software system"),
	filed("language keyboard date time zone clock gestures backup reset erase update developer", "system general management languages date reset"),
	filed("lock fingerprint face encryption", "security biometrics lock"),
	filed("permissions gps microphone", "privacy location"),
	filed("talkback magnification captions contrast", "accessibility"),
	filed("space cache memory", "storage"),
}

// catchAll words name pages that may hold anything.
var catchAll = terms.Of("more advanced additional other general settings preferences menu drawer")

// headingsOver returns the headings for a name's terms, likeliest first.
func headingsOver(name []string) []string {
	var headings []string
	for _, t := range topics {
		if slices.ContainsFunc(name, func(term string) bool { return slices.Contains(t.things, term) }) {
			headings = append(headings, t.headings...)
		}
	}
	return headings
}
