package calls

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var callLog = flow.Type{
	Name: "ACTION_READ_CALL_LOG", Category: category,
	Summary: "Reads the newest entry of the call log. A call enters it when it ends.",
	Params:  []flow.Param{{Name: "direction", Kind: flow.ChoiceParam, Default: "incoming", Choices: []string{"incoming", "outgoing", "all"}, Doc: "Missed calls are only under `all`."}},
	Result:  flow.Output{Name: "call_log_number", Kind: flow.StringKind, Doc: "Empty if it was withheld."}, KeepsResult: true,
	Outputs: []flow.Output{
		{Name: "call_log_type", Kind: flow.IntKind, Doc: "1 incoming, 2 outgoing, 3 missed, 5 rejected."},
		{Name: "call_log_date", Kind: flow.IntKind, Doc: "Milliseconds since 1970."},
	},
	Success:   "call_log_found",
	Dangerous: flow.Always,
	Android:   flow.Standing{Note: "`content query`, which some builds deny."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that reads the call log."},
	Run:       runCallLog,
}

var callRow = regexp.MustCompile(`(?m)^Row: \d+ date=(\d+), type=(\d+), number=(?:NULL$|(.*))`)

func runCallLog(ctx context.Context, v *flow.Visit) error {
	if tool.OnHarmony(v) {
		return tool.Unavailable(v)
	}
	wanted, known := map[string]string{"incoming": "1", "outgoing": "2", "all": ""}[v.Choice("direction")]
	if !known {
		return v.Report(tool.Unknown(v, "direction"))
	}
	reply, err := phoneread.Ask(ctx, v.Query, "content query --uri content://call_log/calls --projection date:type:number --sort 'date DESC'")
	if err != nil {
		return v.Report(err)
	}
	rows := callRow.FindAllStringSubmatch(reply.Text, -1)
	if rows == nil && !reply.Empty() {
		return v.Report(reply.Lacks("its call log"))
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64)
		return n
	}
	var caller, kind, date flow.Value
	if rows = slices.DeleteFunc(rows, func(row []string) bool { return wanted != "" && row[2] != wanted }); len(rows) == 0 {
		err = fmt.Errorf("the call log has no entry for the direction %s: wait until the call has ended", v.Choice("direction"))
	} else {
		newest := slices.MaxFunc(rows, func(a, b []string) int { return cmp.Compare(number(a[1]), number(b[1])) })
		caller, kind, date = flow.String(newest[3]), flow.Int(number(newest[2])), flow.Int(number(newest[1]))
	}
	v.SetResult(caller)
	v.Set("call_log_type", kind)
	v.Set("call_log_date", date)
	return v.Report(err)
}

var readSMS = flow.Type{
	Name: "ACTION_READ_SMS", Category: category,
	Summary: "Finds the newest received message that matches, and can take a verification code from it. It does not wait.",
	Params: []flow.Param{
		{Name: "filter_by", Kind: flow.ChoiceParam, Default: "latest", Choices: []string{"latest", "sender", "content", "both"}, Doc: "Which of the two filters apply."},
		{Name: "sender", Doc: "Part of the sender, in any case."},
		{Name: "content", Doc: "Part of the text, in any case. It is ignored with `extract_code`."},
		{Name: "max_scan", Kind: flow.NumberParam, Default: "20", Doc: "How many of the newest messages to look at, from 1 to 500."},
		{Name: "extract_code", Kind: flow.BoolParam, Default: "false", Doc: "The message must hold 4 to 8 digits, or else a word of 6 to 12 letters and digits with a digit in it."},
		{Name: "within_minutes", Kind: flow.NumberParam, Doc: "Ignore messages that are older, by the phone's clock."},
	},
	Outputs: []flow.Output{
		{Name: "sms_sender", Kind: flow.StringKind, Doc: "Who sent it."},
		{Name: "sms_content", Kind: flow.StringKind, Doc: "Its text."},
		{Name: "sms_date", Kind: flow.IntKind, Doc: "Milliseconds since 1970."},
		{Name: "verification_code", Kind: flow.StringKind, Doc: "Empty without `extract_code`."},
	},
	Success: "sms_found", Error: "sms_error",
	Dangerous: flow.Always,
	Android:   flow.Standing{Note: "`content query`, which some builds deny."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command that reads messages."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		if tool.OnHarmony(v) {
			return tool.Unavailable(v)
		}
		return v.Report(findSMS(ctx, v))
	},
}

func findSMS(ctx context.Context, v *flow.Visit) error {
	filter, err := tool.Choice(v, "filter_by")
	if err != nil {
		return err
	}
	extract := v.Bool("extract_code")
	var sender, content string
	if filter == "sender" || filter == "both" {
		sender = v.Choice("sender")
	}
	if (filter == "content" || filter == "both") && !extract {
		content = v.Choice("content")
	}
	messages, err := recentMessages(ctx, v)
	if err != nil {
		return err
	}
	for _, message := range messages {
		var code string
		if extract {
			code = codeIn(message.Body)
		}
		if strings.Contains(strings.ToLower(message.Sender), sender) && strings.Contains(strings.ToLower(message.Body), content) && (code != "" || !extract) {
			v.Set("sms_sender", flow.String(message.Sender))
			v.Set("sms_content", flow.String(message.Body))
			v.Set("sms_date", flow.Int(message.Date))
			v.Set("verification_code", flow.String(code))
			return nil
		}
	}
	return fmt.Errorf("no message matches, of the %d looked at: wait for it to arrive, or widen the filter", len(messages))
}

func recentMessages(ctx context.Context, v *flow.Visit) ([]phoneread.SMS, error) {
	inbox, err := phoneread.Inbox(ctx, v.Query)
	if err != nil {
		return nil, err
	}
	recent := slices.Clone(inbox[:min(len(inbox), max(v.Int("max_scan"), 1), 500)])
	if minutes, given := v.Number("within_minutes"); given && minutes > 0 {
		now, err := phoneread.Now(ctx, v.Query)
		if err != nil {
			now = time.Now()
			v.Warn("within_minutes went by the host's clock: %v", err)
		}
		recent = slices.DeleteFunc(recent, func(key phoneread.SMSKey) bool { return now.Sub(time.UnixMilli(key.Date)).Minutes() > minutes })
	}
	return phoneread.Messages(ctx, v.Query, inbox, recent)
}

var (
	digitCode = regexp.MustCompile(`(?:^|\D)(\d{4,8})(?:\D|$)`)
	asciiWord = regexp.MustCompile(`[A-Za-z0-9]+`)
)

func codeIn(text string) string {
	if found := digitCode.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	for _, word := range asciiWord.FindAllString(text, -1) {
		if 6 <= len(word) && len(word) <= 12 && strings.ContainsAny(word, "0123456789") {
			return word
		}
	}
	return ""
}
