package android

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func (s *System) dumpNotifications(p *shell.Process) {
	p.Printf("Current Notification Manager state:\n")
	showing := s.handset.Messages().Notifications
	if len(showing) > 0 {
		p.Printf("  Notification List:\n")
	}
	text := func(value string) string {
		if !slices.Contains(p.Args, "--noredact") {
			return fmt.Sprintf("String [length=%d]", len([]rune(value)))
		}
		return "String (" + value + ")"
	}
	for _, n := range slices.Backward(showing) {
		flags, named := "0x10", "AUTO_CANCEL"
		if n.Ongoing {
			flags, named = "0x22", "ONGOING_EVENT|NO_CLEAR"
		}
		if s.api >= 35 {
			flags = named
		}
		p.Printf(notificationRecord, n.Package, cmp.Or(n.Tag, "null"), flags, text(n.Title), text(n.Text), n.At.UnixMilli())
	}
	p.Printf("  \n  mUseAttentionLight=false\n  mHasLight=false\n\n  Snoozed notifications:\n")
}

const notificationRecord = `    NotificationRecord(0x0a41c7e2: pkg=%[1]s user=UserHandle{0} id=2020 tag=%[2]s importance=3 key=0|%[1]s|2020|%[2]s|10142: Notification(channel=default shortcut=null contentView=null vibrate=null sound=null defaults=0x0 flags=%[3]s color=0x00000000 vis=PRIVATE))
      uid=10142 userId=0
      opPkg=%[1]s
      flags=%[3]s
      pri=0
      key=0|%[1]s|2020|%[2]s|10142
      seen=false
      notification=
            contentIntent=null
            when=%[6]d
            tickerText=null
            contentView=null
            extras={
                android.title=%[4]s
                android.reduced.images=Boolean (true)
                android.subText=null
                android.text=%[5]s
                android.showWhen=Boolean (true)
            }
      publicNotification=
            None
      mCreationTimeMs=%[6]d
      mUpdateTimeMs=%[6]d
`

func (s *System) dumpTelephony(p *shell.Process) {
	messages := s.handset.Messages()
	slots := s.handset.Surroundings().Carriers
	inUse := max(0, slices.IndexFunc(slots, func(carrier string) bool { return carrier != "" }))
	p.Printf("last known state:\n")
	for slot := range max(1, len(slots)) {
		state := 0
		if slot == inUse {
			state = map[handset.CallState]int{handset.Ringing: 1, handset.OffHook: 2}[messages.Line]
		}
		p.Printf("  Phone Id=%d\n    mCallState=%d\n    mRingingCallState=0\n    mForegroundCallState=0\n    mCallIncomingNumber=\n", slot, state)
	}
	p.Printf("local logs:\nregistrations: count=0\n")
}

// dials reports whether an intent is the dialler's.
func dials(in intent) bool {
	return (in.action == "android.intent.action.DIAL" || in.action == "android.intent.action.CALL") && strings.HasPrefix(in.data, "tel:")
}

func (s *System) dial(ctx context.Context, p *shell.Process, in intent) error {
	// A bare # begins the link's fragment.
	number, _, _ := strings.Cut(strings.TrimPrefix(in.data, "tel:"), "#")
	if decoded, err := url.PathUnescape(number); err == nil {
		number = decoded
	}
	p.Printf("Starting: Intent { act=%s dat=tel:%s }\n", in.action, strings.Repeat("x", len(number)))
	return s.handset.Dial(ctx, number, strings.HasSuffix(in.action, "CALL"))
}

type tableRow map[string]string

// table gives the columns and rows behind a content URI, or nil.
func (s *System) table(uri string) (columns []string, rows []tableRow) {
	messages := s.handset.Messages()
	switch uri {
	case "content://sms", "content://sms/inbox":
		columns = []string{"_id", "address", "date", "type", "body"}
		for _, m := range messages.Inbox {
			rows = append(rows, tableRow{"_id": strconv.Itoa(m.ID), "address": m.Sender, "date": strconv.FormatInt(m.At.UnixMilli(), 10), "type": "1", "body": m.Body})
		}
	case "content://call_log/calls":
		columns = []string{"_id", "number", "date", "type"}
		types := map[handset.CallKind]string{handset.Incoming: "1", handset.Outgoing: "2", handset.Missed: "3"}
		for i, call := range messages.CallLog {
			rows = append(rows, tableRow{"_id": strconv.Itoa(i + 1), "number": call.Number, "date": strconv.FormatInt(call.At.UnixMilli(), 10), "type": types[call.Kind]})
		}
	}
	return columns, rows
}

func (r tableRow) number(column string) int64 {
	n, _ := strconv.ParseInt(r[column], 10, 64)
	return n
}

var comparison = regexp.MustCompile(`^\s*(\w+)\s*(>=|<=|=|>|<)\s*(\d+)\s*$`)

// queryTable answers a content query for messages or calls, and reports whether it was one. As on a phone, it escapes nothing and exits 0.
func (s *System) queryTable(p *shell.Process) bool {
	o := parseOptions(p.Args, "--uri", "--user", "--projection", "--where", "--sort")
	columns, rows := s.table(o.value("--uri"))
	if columns == nil || o.operand(0) != "query" {
		return false
	}
	refuse := func(exception string) bool {
		_ = p.Fail(0, "Error while accessing provider:%s\n%s", strings.Split(o.value("--uri"), "/")[2], exception)
		return true
	}
	if s.Strikes(faultMessagesDenied) {
		return refuse("java.lang.SecurityException: Permission Denial: opening provider from (null) (pid=9120, uid=2000) requires android.permission.READ_SMS")
	}
	for condition := range strings.SplitSeq(cmp.Or(o.value("--where"), "_id>0"), " AND ") {
		m := comparison.FindStringSubmatch(condition)
		if m == nil || !slices.Contains(columns, m[1]) {
			return refuse("android.database.sqlite.SQLiteException: only comparisons with numbers are simulated")
		}
		bound, _ := strconv.ParseInt(m[3], 10, 64)
		rows = slices.DeleteFunc(rows, func(r tableRow) bool {
			return !strings.ContainsRune(m[2], rune("<=>"[1+cmp.Compare(r.number(m[1]), bound)]))
		})
	}
	by, direction, _ := strings.Cut(cmp.Or(o.value("--sort"), "_id"), " ")
	slices.SortStableFunc(rows, func(a, b tableRow) int { return cmp.Compare(a.number(by), b.number(by)) })
	if strings.EqualFold(direction, "DESC") {
		slices.Reverse(rows)
	}
	shown := strings.Split(cmp.Or(o.value("--projection"), strings.Join(columns, ":")), ":")
	if at := slices.IndexFunc(shown, func(name string) bool { return !slices.Contains(columns, name) }); at >= 0 {
		return refuse("android.database.sqlite.SQLiteException: no such column: " + shown[at])
	}
	for i, r := range rows {
		var cells []string
		for _, name := range shown {
			cells = append(cells, name+"="+r[name])
		}
		p.Printf("Row: %d %s\n", i, strings.Join(cells, ", "))
	}
	if len(rows) == 0 {
		p.Printf("No result found.\n")
	}
	return true
}

func (s *System) notification(_ context.Context, p *shell.Process) error {
	mode, known := map[string]string{"off": "0", "all": "0", "priority": "1", "on": "2", "none": "2", "alarms": "3"}[p.Arg(1)]
	switch {
	case p.Arg(0) == "set_dnd" && known:
		return s.putSetting(p, "zen_mode", mode)
	case p.Arg(0) != "post" || s.api < 29:
		return unknownCommand(p)
	}
	posted, args := handset.Notification{Package: "com.android.shell"}, p.Args[1:]
	for ; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[2:] {
		if args[0] == "-t" {
			posted.Title = args[1]
		}
	}
	if len(args) < 2 {
		return p.Fail(255, "usage: cmd notification post [flags] <tag> <text>")
	}
	posted.Tag, posted.Text = args[0], args[1]
	s.handset.PostNotification(posted)
	p.Printf("posting:\n  Notification(channel=shell_cmd shortcut=null contentView=null vibrate=null sound=null defaults=0x0 flags=0x0 color=0x00000000 vis=PRIVATE)\n")
	return nil
}
