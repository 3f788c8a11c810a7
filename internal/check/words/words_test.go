package words_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/internal/check/words"
)

func TestAStatementKeepsItsSigns(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		false: {
			{"-5 items", "5 items"}, {"Balance: −$5.00", "$5.00"}, {"-$5.00", "5.00"}, {"$-5", "5"}, {"余额-5元", "5元"},
			{"3-5 items", "5 items"}, {"3-5 items", "-5 items"}, {"Grade: A-", "Grade: A"}, {"99+ new", "99"}, {"A++", "A+"},
		},
		true: {
			{"-5 items", "-5 items"}, {"3–5 items", "3-5 items"}, {"- 5 items", "5 items"}, {"Basket - 5 items", "5 items"},
			{"COVID-19", "19"}, {"Wi-Fi", "Wi"}, {"2026-12-25", "2026"}, {"-5 items, then 5 items", "5 items"}, {"Grade: A+", "A+"},
		},
	} {
		for _, pair := range pairs {
			if words.States(pair[0], pair[1]) != want {
				t.Errorf("%q states %q: want %t", pair[0], pair[1], want)
			}
		}
	}
}
