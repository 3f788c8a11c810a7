package nodes

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// habitat lists Habitat's types by category, less the prefix ACTION_. A star marks those that are always dangerous.
var habitat = map[string]string{
	"Control":            `CONDITION_SWITCH CONDITION_ADVANCED_SWITCH TRY_CATCH LOOP RETRY ASSERT FORK JOIN DELAY WAIT_UNTIL_TIME`,
	"Data and time":      `LOG SET_VARIABLE TEXT_OPERATION MATH ARRAY PARSE_JSON PARSE_XML BASE64 RANDOM GET_TIME PARSE_DATETIME`,
	"Files and storage":  `FILE_OPERATION* SQLITE_QUERY* ZIP* CRYPTO* WORKSPACE CLIPBOARD`,
	"Screen interaction": `CLICK LONG_PRESS SWIPE INPUT_TEXT GLOBAL_KEY GLOBAL_NAV FIND_ELEMENT WAIT_FOR_ELEMENT READ_SCREEN SCREENSHOT OCR`,
	"Apps and system control": `SHELL* LAUNCH_APP FORCE_STOP_APP* OPEN_URL SHARE SEND_BROADCAST* SET_ALARM SCREEN_WAKE WIFI BLUETOOTH VOLUME BRIGHTNESS
		DND_MODE MEDIA_CONTROL FLASHLIGHT`,
	"Device readings": `GET_BATTERY GET_DEVICE_INFO GET_STORAGE_INFO GET_SCREEN_STATE GET_AUDIO_STATE GET_SETTING GET_SENSOR GET_LOCATION
		GET_APP_INFO FOREGROUND_APP APP_SEARCH READ_NOTIFICATIONS GET_TRAFFIC`,
	"Calls and SMS":  `CALL_PHONE* CALL_DIRECT* GET_CALL_STATE WAIT_CALL_END WAIT_CALL_ANSWER GET_SIM_INFO READ_CALL_LOG* READ_SMS*`,
	"Network and AI": `HTTP_REQUEST NETWORK_STATUS GET_WEATHER GEOCODE AI_CHAT`,
	"Feedback and media": `TOAST DYNAMIC_ISLAND MINI_SCREEN SEND_NOTIFICATION VIBRATE TEXT_TO_SPEECH SAY_TO_FILE* PLAY_MEDIA RECORD_AUDIO*
		CAPTURE_PHOTO* SET_WALLPAPER*`,
}

func TestCatalogueHasAllOfHabitatsTypes(t *testing.T) {
	types, listed, dangerous := Catalogue(), 0, 0
	for category, names := range habitat {
		for name := range strings.FieldsSeq(names) {
			name, starred := strings.CutSuffix(name, "*")
			if !strings.HasPrefix(name, "CONDITION_") {
				name = "ACTION_" + name
			}
			described := types[name]
			if described == nil {
				t.Errorf("%s is missing", name)
				continue
			}
			always := described.Dangerous != nil && described.Dangerous(&flow.Node{})
			if described.Ours || described.Category != category || always != starred {
				t.Errorf("%s: ours %t, in %q, always dangerous %t", name, described.Ours, described.Category, always)
			}
			if listed++; always {
				dangerous++
			}
		}
	}
	all := slices.Concat(Lists()...)
	if len(all) != len(types) {
		t.Errorf("%d types have %d names", len(all), len(types))
	}
	if theirs := len(slices.DeleteFunc(all, func(t flow.Type) bool { return t.Ours })); theirs != 90 || listed != 90 || dangerous != 15 {
		t.Errorf("%d types claim to be Habitat's, %d are, and %d are always dangerous; want 90, 90 and 15", theirs, listed, dangerous)
	}
}

func TestEveryDescriptionIsComplete(t *testing.T) {
	for name, described := range Catalogue() {
		if described.Run == nil || habitat[described.Category] == "" || !strings.HasSuffix(described.Summary, ".") {
			t.Errorf("%s lacks Run, a known category or a summary that is a sentence", name)
		}
		for _, standing := range []flow.Standing{described.Android, described.HarmonyOS} {
			if standing.Level != flow.Full && standing.Note == "" {
				t.Errorf("%s does not say what differs on a platform", name)
			}
		}
		if slices.ContainsFunc(described.Outputs, func(output flow.Output) bool { return output.Name == "" }) {
			t.Errorf("%s has an output with no name", name)
		}
		taken := map[string]bool{}
		for _, param := range described.AllParams() {
			for _, spelling := range append([]string{param.Name}, param.Aliases...) {
				if spelling == "" || taken[spelling] {
					t.Errorf("%s describes the parameter %q twice", name, spelling)
				}
				taken[spelling] = true
			}
			if flaw := flawOf(param); flaw != "" {
				t.Errorf("%s: %s %s", name, param.Name, flaw)
			}
		}
	}
}

func flawOf(param flow.Param) string {
	_, isNumber := flow.ParseNumber(param.Default)
	switch {
	case param.Doc == "" && len(param.Choices) == 0:
		return "has neither a description nor choices"
	case param.Kind == flow.ChoiceParam && len(param.Choices) == 0:
		return "is a choice of nothing"
	case param.Default == "":
	case len(param.Choices) > 0 && !slices.Contains(param.Choices, param.Default),
		param.Kind == flow.NumberParam && !isNumber,
		param.Kind == flow.BoolParam && param.Default != "true" && param.Default != "false":
		return "has a default that it would not take"
	}
	return ""
}
