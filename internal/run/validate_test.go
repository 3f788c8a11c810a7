package run

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheSameSpecIsRefusedInTheSameWords(t *testing.T) {
	spec := Spec{Name: "suite", Cases: []Case{{Name: "login"}}, Only: map[string][]string{"a": nil, "b": nil, "c": nil}}
	for range 50 {
		if got := fmt.Sprint(spec.Validate()); !strings.HasPrefix(got, `only names "a"`) {
			t.Fatalf("got %s, want the first unknown name", got)
		}
	}
}
