package main

import "testing"

func TestSelftestRefusesAnUnclearPhone(t *testing.T) {
	for _, c := range []struct {
		args    []string
		refused bool
	}{
		{[]string{"--reboot", ""}, true},
		{[]string{"--reboot", "--device", ""}, true},
		{[]string{"sim-01", "sim-02"}, true},
		{[]string{"sim-01", "--device", "sim-02"}, true},
		{[]string{"sim-01", "--device", "sim-01"}, false},
		{[]string{"sim-01"}, false},
		{[]string{"--device", "sim-01"}, false},
		{nil, false},
	} {
		command := selftestCommand()
		if err := command.ParseFlags(c.args); err != nil {
			t.Fatal(err)
		}
		if err := command.ValidateArgs(command.Flags().Args()); (err != nil) != c.refused {
			t.Errorf("selftest %q: error %v, want a refusal: %t", c.args, err, c.refused)
		}
	}
}
