package feedback

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var asEvent = flow.Standing{Level: flow.Nearest, Note: "The message is an event of the run. The phone shows nothing."}

var toast = flow.Type{
	Name: "ACTION_TOAST", Category: category, Android: asEvent, HarmonyOS: asEvent,
	Summary: "Gives a short message. It never fails.",
	Params:  []flow.Param{{Name: "message", Doc: "The message."}},
	Run: func(_ context.Context, v *flow.Visit) error {
		v.Say("Toast: " + v.Text("message"))
		return nil
	},
}

var dynamicIsland = flow.Type{
	Name: "ACTION_DYNAMIC_ISLAND", Category: category, Android: asEvent, HarmonyOS: asEvent,
	Summary: "Gives a short message, without waiting.",
	Params: []flow.Param{
		{Name: "message", Required: true, Doc: "The message."},
		{Name: "title", Doc: "It goes before the message."},
		{Name: "duration_ms", Aliases: []string{"duration"}, Kind: flow.NumberParam, Default: "3000", Literal: true, Doc: "No effect."},
	},
	Run: func(_ context.Context, v *flow.Visit) error {
		v.Say(joined("Island", v.Text("title"), v.Text("message")))
		return nil
	},
}

// joined leaves out the parts that are empty.
func joined(first string, parts ...string) string {
	for _, part := range parts {
		if part != "" {
			first += ": " + part
		}
	}
	return first
}

var sendNotification = flow.Type{
	Name: "ACTION_SEND_NOTIFICATION", Category: category,
	Summary: "Posts a notification. One with the same title and message is replaced.",
	Params: []flow.Param{
		{Name: "title", Literal: true, Default: "通知", Doc: "The title."},
		{Name: "message", Literal: true, Default: "来自工作流的通知", Doc: "The text."},
		{Name: "channel_id", Literal: true, Doc: "No effect: the shell has one channel."},
	},
	Android:   flow.Standing{Note: "`cmd notification post`, from Android 10. It comes from `com.android.shell`."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "The message is an event of the run, and counts as a miss. The phone shows nothing."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		title, message := v.Text("title"), v.Text("message")
		if tool.OnHarmony(v) {
			v.Say(joined("Notification", title, message))
			return v.Report(errors.New("HarmonyOS has no command that posts a notification: mark the node optional"))
		}
		tag := fmt.Sprintf("phonefleet-%08x", crc32.ChecksumIEEE([]byte(title+"\x00"+message)))
		order := tool.Order{Summary: fmt.Sprintf("Post the notification %.80q", title), Words: []string{"cmd", "notification", "post", "-S", "bigtext", "-t", title, tag, message}}
		return v.Report(order.Send(ctx, v, "post"))
	},
}

var vibrate = flow.Type{
	Name: "ACTION_VIBRATE", Category: category,
	Summary: "Vibrates the phone.",
	Params: []flow.Param{
		{Name: "duration", Aliases: []string{"ms"}, Kind: flow.NumberParam, Default: "200", Doc: "1 to 10,000 ms."},
		{Name: "amplitude", Kind: flow.NumberParam, Doc: "1 to 255, from Android 12. Without it, the phone's usual strength."},
	},
	Android:   flow.Standing{Note: "`cmd vibrator_manager`, or `cmd vibrator` before Android 12. A phone ignores it under Do Not Disturb."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that vibrates."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		if tool.OnHarmony(v) {
			return tool.Unavailable(v)
		}
		millis := strconv.Itoa(min(max(v.Int("duration"), 1), 10000))
		effect := []string{millis}
		if _, given := v.Number("amplitude"); given {
			effect = []string{"-a", millis, strconv.Itoa(min(max(v.Int("amplitude"), 1), 255))}
		}
		return v.Report(tool.Order{
			Summary:  "Vibrate for " + millis + " ms",
			Words:    append([]string{"cmd", "vibrator_manager", "synced", "oneshot"}, effect...),
			Fallback: []string{"cmd", "vibrator", "vibrate", millis},
		}.Send(ctx, v, "vibrate"))
	},
}

var spokenAsEvent = flow.Standing{Level: flow.Nearest, Note: "The text is an event of the run, and success means only that. The phone makes no sound."}

var textToSpeech = flow.Type{
	Name: "ACTION_TEXT_TO_SPEECH", Category: category, Android: spokenAsEvent, HarmonyOS: spokenAsEvent,
	Summary: "Gives a text that is meant to be read aloud.",
	Params: []flow.Param{
		{Name: "text", Required: true, Doc: "The text."},
		{Name: "language", Kind: flow.ChoiceParam, Default: "system", Doc: "No effect.", Choices: []string{"system", "zh", "en", "ja", "ko", "fr", "de", "es", "pt", "ru", "it"}},
		{Name: "pitch", Kind: flow.NumberParam, Default: "1.0", Doc: "No effect."},
		{Name: "speed", Kind: flow.NumberParam, Default: "1.0", Doc: "No effect."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "120000", Doc: "No effect."},
	},
	Success: "tts_success", Error: "tts_error",
	Run: func(_ context.Context, v *flow.Visit) error {
		text := v.Text("text")
		if strings.TrimSpace(text) == "" {
			return v.Report(errNothingToSay)
		}
		v.Say("Speech, not played on the phone: " + text)
		return v.Report(nil)
	},
}

var errNothingToSay = errors.New("there is nothing to say: give a text")
