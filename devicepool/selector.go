package devicepool

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Selector picks phones by their fields and labels. A phone must fit every
// key. A value is a comma-separated list of terms: globs such as "Pixel*" or
// ranges such as "30..", of which one must fit, and terms after "!", of which
// none may. Letter case does not matter. Two keys differ: "device" is one id
// or serial, taken literally, and "can" lists capabilities that a phone must all have.
type Selector map[string]string

const (
	deviceKey = "device"
	canKey    = "can"
)

var fields = map[string]func(Phone) string{
	"id":          func(p Phone) string { return p.ID },
	"serial":      func(p Phone) string { return p.Serial },
	"host":        func(p Phone) string { return p.Host },
	"usb":         func(p Phone) string { return p.USB },
	"platform":    func(p Phone) string { return string(p.Platform) },
	"model":       func(p Phone) string { return p.Model },
	"os":          func(p Phone) string { return p.OS },
	"api":         func(p Phone) string { return strconv.Itoa(p.API) },
	"locale":      func(p Phone) string { return p.Locale },
	"backend":     func(p Phone) string { return p.Backend },
	"state":       func(p Phone) string { return string(p.State) },
	"battery":     func(p Phone) string { return reading(p.Battery) },
	"temperature": func(p Phone) string { return reading(p.Temperature) },
}

// passingFields change by the minute, so a phone that does not fit them now may fit later.
var passingFields = []string{"state", "battery", "temperature"}

func reading[T int | float64](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// String writes the selector as it is typed, with its keys in order.
func (s Selector) String() string {
	pairs := make([]string, 0, len(s))
	for _, key := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, key+"="+s[key])
	}
	return strings.Join(pairs, " ")
}

// Filter returns the phones that fit. It fails on a malformed value, and on a
// key that is neither a field nor a label of one of these phones.
func (s Selector) Filter(phones []Phone) ([]Phone, error) {
	fits, err := s.compile()
	if err != nil {
		return nil, err
	}
	keys := slices.AppendSeq([]string{canKey}, maps.Keys(fields))
	for _, phone := range phones {
		keys = slices.AppendSeq(keys, maps.Keys(phone.Labels))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if name := normalKey(key); name != deviceKey && !slices.Contains(keys, name) {
			return nil, fmt.Errorf("unknown selector key %q; use one of %s", key, strings.Join(keys, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(phones), func(p Phone) bool { return !fits(p) }), nil
}

func normalKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

func (s Selector) compile() (func(Phone) bool, error) {
	var conditions []func(Phone) bool
	for _, key := range slices.Sorted(maps.Keys(s)) {
		condition, err := compileCondition(normalKey(key), s[key])
		if err != nil {
			return nil, fmt.Errorf("selector %s=%s: %w", key, s[key], err)
		}
		conditions = append(conditions, condition)
	}
	return func(p Phone) bool {
		return !slices.ContainsFunc(conditions, func(holds func(Phone) bool) bool { return !holds(p) })
	}, nil
}

func compileCondition(key, value string) (func(Phone) bool, error) {
	if key == deviceKey {
		return func(p Phone) bool { return p.ID == value || p.Serial == value }, nil
	}
	var wanted, banned []func(string) bool
	for text := range strings.SplitSeq(value, ",") {
		text, negated := strings.CutPrefix(strings.TrimSpace(text), "!")
		term, err := compileTerm(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if negated {
			banned = append(banned, term)
		} else {
			wanted = append(wanted, term)
		}
	}
	if key == canKey {
		return func(p Phone) bool {
			has := func(term func(string) bool) bool {
				return slices.ContainsFunc(p.Capabilities, func(c adapters.Capability) bool { return term(string(c)) })
			}
			return !slices.ContainsFunc(wanted, func(term func(string) bool) bool { return !has(term) }) && !slices.ContainsFunc(banned, has)
		}, nil
	}
	read, isField := fields[key]
	if !isField {
		read = func(p Phone) string { return p.Labels[key] }
	}
	return func(p Phone) bool {
		actual := read(p)
		fits := func(term func(string) bool) bool { return actual != "" && term(actual) }
		return (wanted == nil || slices.ContainsFunc(wanted, fits)) && !slices.ContainsFunc(banned, fits)
	}, nil
}

var globToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func compileTerm(text string) (func(string) bool, error) {
	if text == "" {
		return nil, fmt.Errorf("a value is empty; write a name, a glob such as Pixel*, or a range such as 30..33")
	}
	lowText, highText, isRange := strings.Cut(text, "..")
	if !isRange {
		glob, err := regexp.Compile("(?is)^" + globToRegexp.Replace(regexp.QuoteMeta(text)) + "$")
		if err != nil {
			return nil, err
		}
		return glob.MatchString, nil
	}
	low, lowOK := parseVersion(lowText)
	high, highOK := parseVersion(highText)
	if !lowOK || !highOK || low == nil && high == nil || compareToBound(low, high) > 0 {
		return nil, fmt.Errorf("%q is not a range; write it like 30..33, with the smaller number first and either end optional", text)
	}
	return func(actual string) bool {
		version, ok := parseVersion(actual)
		return ok && compareToBound(version, low) >= 0 && compareToBound(version, high) <= 0
	}, nil
}

// parseVersion reads dotted numbers, such as 33 or 8.1.0. Empty text gives nil.
func parseVersion(text string) (version []int, ok bool) {
	for part := range strings.FieldsFuncSeq(strings.TrimSpace(text), func(r rune) bool { return r == '.' }) {
		number, err := strconv.Atoi(part)
		if err != nil {
			return nil, false
		}
		version = append(version, number)
	}
	return version, true
}

// compareToBound compares only as many parts as the bound has, so that 14.1 lies within ..14.
func compareToBound(version, bound []int) int {
	for i, limit := range bound {
		part := 0
		if i < len(version) {
			part = version[i]
		}
		if order := cmp.Compare(part, limit); order != 0 {
			return order
		}
	}
	return 0
}
