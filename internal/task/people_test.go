package task

import "testing"

func TestSettle(t *testing.T) {
	choice := Question{Type: SelectOption, Options: []string{"2", "Blue mug", "1"}}
	for _, tc := range []struct {
		question      Question
		typed, answer string
		refused       bool
	}{
		{Question{Type: Approval}, " YES ", "approve", false},
		{Question{Type: Approval}, "n", "", false},
		{Question{Type: Approval}, "", "", true},
		{Question{Type: TextQuestion}, "no", "no", false},
		{choice, "blue MUG", "Blue mug", false},
		{choice, "3", "1", false},
		{choice, "1", "1", false}, // an option's own text comes before its number
		{choice, "4", "", true},
		{choice, "0", "", true},
	} {
		reply, err := tc.question.Settle(tc.typed, false)
		if (err != nil) != tc.refused || reply.Answer != tc.answer || reply.Granted != (tc.answer != "") {
			t.Errorf("%s answered with %q gives %+v, %v", tc.question.Type, tc.typed, reply, err)
		}
	}
}
