package system

import "testing"

func TestADimScreenOrAScreenSaverIsNotAsleep(t *testing.T) {
	for state, want := range map[string][2]bool{
		"Awake": {true, false}, "DIM": {true, false}, "Dreaming": {false, false}, "Dozing": {false, true}, "SLEEP": {false, true},
	} {
		if got := [2]bool{follows("wake", state), follows("sleep", state)}; got != want {
			t.Errorf("%s counts as woken and as dark: %v, want %v", state, got, want)
		}
	}
}
