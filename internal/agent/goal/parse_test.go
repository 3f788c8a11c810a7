package goal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
)

var wordings = map[string]string{
	"Open Settings and view battery information": `open "Settings"; view "battery information"`,
	"Launch Clock.": `open the "Clock" app`,
	"please open the Notes app, then tap New note":                      `open the "Notes" app; tap "New note"`,
	"Open Settings, go to Network and internet":                         `open "Settings"; open "Network and internet"`,
	"Open Settings, then Display":                                       `open "Settings"; open "Display"`,
	"Go to Backup and reset":                                            `open "Backup and reset"`,
	"Open the basket and pay":                                           `open "basket"; pay`,
	"Settings > Display > Font size":                                    `open "Settings"; open "Display"; open "Font size"`,
	"Open Battery to see the charge level":                              `open "Battery"; view "charge level"`,
	"Turn on dark theme in Display settings":                            `open "Display settings"; turn on "dark theme"`,
	"In Settings, switch Wi-Fi off":                                     `open "Settings"; turn off "Wi-Fi"`,
	"Disable NFC, Bluetooth and location":                               `turn off "NFC"; turn off "Bluetooth"; turn off "location"`,
	"Turn on Do Not Disturb":                                            `turn on "Do Not Disturb"`,
	"Switch to dark mode":                                               `turn on "dark mode"`,
	"Turn off Wi-Fi and turn it back on":                                `turn off "Wi-Fi"; turn on "Wi-Fi"`,
	"Make sure Bluetooth is disabled":                                   `turn off "Bluetooth"`,
	"Check that Bluetooth is enabled":                                   `verify that "Bluetooth" is "on"`,
	"Check if Bluetooth is on":                                          `read "Bluetooth"`,
	"What's the build number?":                                          `read "build number"`,
	"Which Android version is this phone running?":                      `read "Android version"`,
	"Show details about the battery":                                    `view "battery details"`,
	"Search Settings for Bluetooth":                                     `open "Settings"; search for "Bluetooth"`,
	"Search for salt and pepper in the Shop app":                        `open the "Shop" app; search for "salt and pepper"`,
	`Type "a, b and then tap c." into the Note field`:                   `type "a, b and then tap c." into "Note field"`,
	"Log in to the Shop app with ${user} and ${pin}":                    `open "Shop"; sign in`,
	"Sign in with Google":                                               `Sign in with Google`,
	`Write a note called Milk with the text "2 l" in Notes and save it`: `open the "Notes" app; create a note titled "Milk" saying "2 l"`,
	"Put the red mug in my cart":                                        `open "red mug"; add to cart`,
	"How much does the lamp cost?":                                      `read the price of "lamp"`,
	`Enter "a" as the name and "b" as the town`:                         `type "a" into "name"; type "b" into "town"`,
	"Tap Sign in":                           `tap "Sign in"`,
	"Open Sign in options":                  `open "Sign in options"`,
	"Tap 'Not now'":                         `tap "Not now"`,
	"Set the screen timeout to 1.5 minutes": `set "screen timeout" to "1.5 minutes"`,
	"1. Open Clock\n2. Go back":             `open "Clock"; press back`,
	`Verify that "Error" isn't visible`:     `see that "Error" is not shown`,
	`Verify "Thank you" is shown`:           `see that "Thank you" is shown`,
}

func worded(requirements []goal.Requirement) string {
	var steps []string
	for _, r := range requirements {
		steps = append(steps, fmt.Sprint(r))
	}
	return strings.Join(steps, "; ")
}

func TestWordings(t *testing.T) {
	for text, want := range wordings {
		requirements, err := goal.Parse(text)
		if got := worded(requirements); err != nil || got != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
		if again, err := goal.Parse(want); err != nil || worded(again) != want {
			t.Errorf("%s reads back as %s, %v", want, worded(again), err)
		}
	}
}

func TestAGoalIsUnderstoodWholeOrRefused(t *testing.T) {
	for _, text := range []string{
		"", " . ", "Bake a cake", "Open Settings; sing", "Do not open Settings", "Open Settings without tapping",
		"Turn off Wi-Fi if it is on", "Verify that Wi-Fi isn't on", "Never turn off Wi-Fi", `Tap ""`, "Turn it on", "打开设置",
	} {
		if requirements, err := goal.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %s, want an error", text, worded(requirements))
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range wordings {
		f.Add(text)
	}
	f.Add("tap \"do not disturb \U000F0005\" in > in")
	f.Fuzz(func(t *testing.T, text string) {
		if requirements, err := goal.Parse(text); (err == nil) == (len(requirements) == 0) {
			t.Errorf("Parse(%q) = %v, %v", text, requirements, err)
		}
	})
}
