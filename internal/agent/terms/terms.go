// Package terms compares a name in a goal with a label on a screen. It forgives
// spelling variants and words that only say what kind of thing is meant, and
// never a word that carries meaning.
package terms

import (
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/check/words"
)

// A Grade says how well a label fits a name. Higher is better.
type Grade int

// The grades.
const (
	None  Grade = iota
	Part        // the name is one of the things that the label lists: "Sound" in "Sound & vibration"
	Loose       // they differ by words such as "page", "settings" or "use"
	Exact
)

var (
	fillers = []string{"the", "my", "your", "this", "and", "s", "current"}
	// widgets end a name to say what it is on the screen.
	widgets = strings.Fields("page screen menu section tab list button icon link row switch toggle checkbox box field app")
	// qualifiers may end either a name or a label without changing its subject.
	qualifiers = strings.Fields("setting info option mode device")
	pageWords  = strings.Fields("page screen menu section tab list setting info option")
	attributes = strings.Fields("version number level percentage model name address size id imei balance total price count temperature")

	synonyms = map[string]string{
		"wlan": "wifi", "phone": "device", "tablet": "device", "information": "info", "detail": "info", "status": "info",
		"preference": "setting", "einstellungen": "setting", "application": "app", "colour": "color",
		"aeroplane": "airplane", "percent": "percentage", "licence": "license", "favourite": "favorite",
		"cart": "basket", "trolley": "basket",
	}
	// pairs are replaced after synonyms.
	pairs = map[[2]string][]string{
		{"wi", "fi"}: {"wifi"}, {"flight", "mode"}: {"airplane", "mode"}, {"dark", "mode"}: {"dark", "theme"},
		{"device", "info"}: {"about", "device"}, {"text", "size"}: {"font", "size"}, {"设", "置"}: {"setting"},
		{"cellular", "data"}: {"mobile", "data"}, {"location", "service"}: {"location"},
		{"log", "in"}: {"sign", "in"}, {"log", "out"}: {"sign", "out"}, {"rotate", "screen"}: {"rotate"},
	}
)

// Of returns the words of text that carry meaning, in one spelling.
func Of(text string) []string {
	var found []string
	for _, word := range words.Split(text) {
		if slices.Contains(fillers, word) {
			continue
		}
		word = singular(word)
		if synonym, ok := synonyms[word]; ok {
			word = synonym
		}
		if last := len(found) - 1; last >= 0 {
			if replacement, ok := pairs[[2]string{found[last], word}]; ok {
				found = append(found[:last], replacement...)
				continue
			}
		}
		found = append(found, word)
	}
	return found
}

func singular(word string) string {
	switch {
	case len(word) < 4, word == "news", strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"):
		return word
	case strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"):
		return word[:len(word)-2]
	}
	return strings.TrimSuffix(word, "s")
}

// A Name is what a goal calls something.
type Name struct {
	folded string
	terms  []string
}

// NewName prepares text for comparison with many labels.
func NewName(text string) Name { return Name{words.Fold(text), Of(text)} }

// Core returns the terms that say what the name is about.
func (n Name) Core() []string {
	core := n.terms
	for len(core) > 1 && (endsIn(core, widgets) || endsIn(core, qualifiers)) {
		core = core[:len(core)-1]
	}
	return core
}

// IsPage reports whether the name asks for a page, as "battery settings" does.
func (n Name) IsPage() bool { return len(n.terms) > 1 && endsIn(n.terms, pageWords) }

// IsSettings reports whether the name asks for something's settings.
func (n Name) IsSettings() bool { return slices.Contains(n.terms[len(n.Core()):], "setting") }

// IsSwitch reports whether the name asks for a switch, as "the Wi-Fi toggle" does.
func (n Name) IsSwitch() bool {
	return endsIn(n.terms, []string{"switch", "toggle", "checkbox", "box"})
}

// IsValue reports whether the name asks for a value, as "build number" does.
func (n Name) IsValue() bool { return endsIn(n.terms, attributes) }

// Gauge returns what is measured by a name such as "battery level".
func (n Name) Gauge() (subject Name, ok bool) {
	if len(n.terms) < 2 || !endsIn(n.terms, []string{"level", "percentage", "charge"}) {
		return Name{}, false
	}
	return Name{terms: n.terms[:len(n.terms)-1]}, true
}

// Grade compares the name with a label. The titles of the pages that lead to
// the label may supply the name's first words: "Usage" under "Battery" fits
// "battery usage".
func (n Name) Grade(label string, titles ...string) Grade {
	shown := Of(label)
	switch {
	case n.folded != "" && n.folded == words.Fold(label), same(n.terms, shown):
		return Exact
	case len(shown) == 0 || len(n.terms) == 0:
		return None
	case loosely(n.terms, shown), n.continues(titles, shown):
		return Loose
	}
	// "Erase all data (factory reset)" has two names, and "Inbox (3)" one.
	if main, aside, ok := strings.Cut(label, " ("); ok && strings.HasSuffix(aside, ")") {
		if alias := Of(aside); loosely(n.terms, Of(main)) || len(alias) > 1 && loosely(n.terms, alias) {
			return Loose
		}
	}
	if parts := strings.Split(conjunctions.Replace(words.Fold(label)), ","); len(parts) > 1 {
		if slices.ContainsFunc(parts, func(part string) bool { return loosely(n.terms, Of(part)) }) {
			return Part
		}
	}
	return None
}

var conjunctions = strings.NewReplacer(" & ", ",", " and ", ",", " und ", ",", "和", ",", "与", ",")

func (n Name) continues(titles, shown []string) bool {
	// "Settings" or "Info" under "Battery" is some page of it, but says nothing of its own.
	if endsIn(shown[:1], qualifiers) || endsIn(shown[:1], widgets) {
		return false
	}
	for cut := 1; cut < len(n.terms); cut++ {
		if loosely(n.terms[cut:], shown) && slices.ContainsFunc(titles, func(title string) bool {
			return Name{terms: n.terms[:cut]}.Grade(title) != None
		}) {
			return true
		}
	}
	// The title may also say what kind of thing the label is: "7:00" under "Alarms" fits "7:00 alarm".
	last := len(n.terms) - 1
	return last > 0 && same(n.terms[:last], shown) && slices.ContainsFunc(titles, func(title string) bool { return same(n.terms[last:], Of(title)) })
}

// Share returns the fraction of the name's core that text holds, in any order.
func (n Name) Share(text string) float64 {
	core, shown := n.Core(), Of(text)
	held := 0
	for _, term := range core {
		if slices.Contains(shown, term) {
			held++
		}
	}
	return float64(held) / float64(max(len(core), 1))
}

func loosely(name, label []string) bool {
	// "Set time automatically" is the automatic time.
	if last := len(label) - 1; last > 1 && label[0] == "set" && label[last] == "automatically" && len(name) > 1 && name[0] == "automatic" {
		return same(name[1:], label[1:last])
	}
	if len(label) > 1 && (label[0] == "use" || label[0] == "enable") {
		label = label[1:]
	}
	if len(label) > 1 && endsIn(label, qualifiers) && sameWithout(name, label[:len(label)-1], widgets, nil) {
		return true
	}
	if sameWithout(name, label, widgets, qualifiers) {
		return true
	}
	// "Phone model" is the model, but "phone number" is not any number.
	return len(name) > 1 && name[0] == "device" && !endsIn(name[:2], []string{"name", "number", "id"}) && loosely(name[1:], label)
}

// sameWithout compares name with label while it drops the given words from its end.
func sameWithout(name, label, some, others []string) bool {
	for !same(name, label) {
		if len(name) < 2 || !endsIn(name, some) && !endsIn(name, others) {
			return false
		}
		name = name[:len(name)-1]
	}
	return true
}

// same also accepts "hot spot" for "hotspot", but not "1 1" for "11".
func same(a, b []string) bool {
	if len(a) == 0 || len(a) == len(b) {
		return len(a) > 0 && slices.Equal(a, b)
	}
	joined := strings.Join(a, "")
	return joined == strings.Join(b, "") && !strings.ContainsAny(joined, "0123456789")
}

func endsIn(terms, endings []string) bool {
	return len(terms) > 0 && slices.Contains(endings, terms[len(terms)-1])
}
