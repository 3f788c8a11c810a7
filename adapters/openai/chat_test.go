package openai

import "testing"

func TestReasoningIsDroppedWithOrWithoutItsOpeningTag(t *testing.T) {
	for content, want := range map[string]string{
		"<think>Hm.</think>\nYes": "Yes", "Hm.\n</think>\n\nYes": "Yes", " Yes ": "Yes", `{"text": "</think>"}`: `{"text": "</think>"}`,
	} {
		if got := afterReasoning(content); got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}
