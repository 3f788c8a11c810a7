package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ParseSelector reads key=value pairs, as typed after --on, into the form of Spec.On.
func ParseSelector(pairs []string) (map[string]string, error) {
	on := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if key == "" || value == "" {
			return nil, fmt.Errorf("selector %.60q lacks a key or a value; write it like model=Pixel*", pair)
		}
		if earlier, twice := on[key]; twice && earlier != value {
			return nil, fmt.Errorf("selector key %q is given twice; to take either, write %s=%s,%s", key, key, earlier, value)
		}
		on[key] = value
	}
	return on, nil
}

// Narrow adds conditions to On. It refuses a key that On already has with
// another value, because only one of the two could be kept.
func (s *Spec) Narrow(on map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(on)) {
		value := on[key]
		if earlier, twice := s.On[key]; twice && !strings.EqualFold(earlier, value) {
			return fmt.Errorf("%s is selected twice, as %q and %q; keep one", key, earlier, value)
		}
		if s.On == nil {
			s.On = map[string]string{}
		}
		s.On[key] = value
	}
	return nil
}

// TidySelector returns a copy of a selector in the form that ParseSelector gives.
func TidySelector(on map[string]string) (map[string]string, error) {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(on)) {
		pairs = append(pairs, key+"="+on[key])
	}
	return ParseSelector(pairs)
}
