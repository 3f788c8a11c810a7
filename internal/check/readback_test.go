package check

import "testing"

func TestReadsBack(t *testing.T) {
	for shown, want := range map[string]bool{"好 😀!": true, "好 ..!": true, "好 ??!": true, "好 !": false, ". ..!": false, "好 😀": false} {
		if got := ReadsBack("好 😀!", shown); got != want {
			t.Errorf("ReadsBack(%q) = %t", shown, got)
		}
	}
}
