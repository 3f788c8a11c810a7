package phoneread

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Notification is one that the phone shows now.
type Notification struct {
	// Key stays the same when its app updates it.
	Key                  string
	Package, Title, Text string
	PostTime             int64 // milliseconds since 1970, by the phone's clock
	Ongoing              bool
}

// Notifications lists an Android phone's, newest first.
func Notifications(ctx context.Context, query Query) ([]Notification, error) {
	reply, err := Ask(ctx, query, "dumpsys notification --noredact")
	if err != nil {
		return nil, err
	}
	if !notificationReport.MatchString(reply.Text) {
		return nil, reply.Lacks("its notifications")
	}
	return parseNotifications(reply.Text)
}

var (
	notificationReport = regexp.MustCompile(`Notification Manager state|Notification List:|NotificationRecord\(`)
	recordHeading      = regexp.MustCompile(`^NotificationRecord\(.*?\bpkg=([\w.]+)`)
	extraLine          = regexp.MustCompile(`^([^\s=][^=]*)=(.*)$`)
	typedValue         = regexp.MustCompile(`^[\w$]* \(`)
	redactedValue      = regexp.MustCompile(`^(?:String|Spann\w+)(?: \[length=\d+\])?$`)

	errRedacted = errors.New("the phone hides the text of its notifications from the shell: read the shade from the screen")
	errCutShort = errors.New("the phone's list of notifications was cut short: read it again")
)

// A line of the report. Apps' texts are printed raw, so only indentation tells their lines from the report's own.
type line struct {
	indent int
	text   string // without the indentation
}

func (l line) String() string { return strings.Repeat(" ", l.indent) + l.text }

type record struct {
	Notification
	extras map[string]string
	// The times that releases give, in falling order of trust.
	updated, created, when int64
}

func parseNotifications(report string) ([]Notification, error) {
	var lines []line
	for raw := range strings.SplitSeq(report, "\n") {
		text := strings.TrimLeft(raw, " ")
		lines = append(lines, line{len(raw) - len(text), text})
	}
	const sectionIndent = 2
	var records []*record
	current, showing := &record{}, true
	for len(lines) > 0 {
		this := lines[0]
		lines = lines[1:]
		switch heading := recordHeading.FindStringSubmatch(this.text); {
		case heading != nil && this.indent > 0:
			if current = (&record{Notification: Notification{Package: heading[1]}}); showing {
				records = append(records, current)
			}
		case strings.HasPrefix(this.text, "*** SERVICE "):
			return nil, errCutShort
		case this.indent == sectionIndent && this.text != "":
			// Other sections list those that are snoozed, queued or dismissed.
			current, showing = &record{}, this.text == "Notification List:"
		case strings.HasPrefix(this.text, "tickerText="):
			lines = lines[max(0, slices.IndexFunc(lines, func(l line) bool { return l.indent == this.indent })):]
		case this.text == "extras={":
			extras, length := parseExtras(lines, this.indent)
			if lines = lines[length:]; extras == nil {
				return nil, errCutShort
			}
			// A second set is the version for the lock screen.
			if current.extras == nil {
				current.extras = extras
			}
		default:
			current.note(this.text)
		}
	}
	return finish(records)
}

func (r *record) note(text string) {
	name, value, _ := strings.Cut(text, "=")
	first, _, _ := strings.Cut(value, "/")
	millis, _ := strconv.ParseInt(first, 10, 64)
	switch name {
	case "key":
		r.Key = cmp.Or(r.Key, value)
	case "flags":
		const ongoingEvent = 0x2
		bits, _ := strconv.ParseUint(value, 0, 32)
		r.Ongoing = r.Ongoing || bits&ongoingEvent != 0 || strings.Contains(value, "ONGOING_EVENT")
	case "mUpdateTimeMs":
		r.updated = millis
	case "mCreationTimeMs":
		r.created = millis
	case "when":
		r.when = cmp.Or(r.when, millis)
	}
}

// parseExtras reads up to the closing brace, and gives nil if there is none.
func parseExtras(lines []line, braceIndent int) (extras map[string]string, length int) {
	if len(lines) == 0 {
		return nil, 0
	}
	closes := func(l line) bool { return l == line{braceIndent, "}"} }
	opens := func(l line) bool { return l.indent == lines[0].indent && extraLine.MatchString(l.text) }
	extras = map[string]string{}
	for at := 0; at < len(lines); at++ {
		if closes(lines[at]) {
			return extras, at + 1
		}
		if !opens(lines[at]) {
			continue
		}
		name, value, _ := strings.Cut(lines[at].text, "=")
		parts := []string{value}
		if typedValue.MatchString(value) {
			for at+1 < len(lines) && (!strings.HasSuffix(lines[at].text, ")") || !opens(lines[at+1]) && !closes(lines[at+1])) {
				at++
				parts = append(parts, lines[at].String())
			}
		}
		extras[name] = cmp.Or(extras[name], strings.Join(parts, "\n"))
	}
	return nil, 0
}

func finish(records []*record) ([]Notification, error) {
	var notifications []Notification
	for _, r := range records {
		title, text := r.extras["android.title"], r.extras["android.text"]
		if redactedValue.MatchString(title) || redactedValue.MatchString(text) {
			return nil, errRedacted
		}
		r.Title, r.Text, r.PostTime = unwrap(title), cmp.Or(unwrap(text), unwrap(r.extras["android.bigText"])), cmp.Or(r.updated, r.created, r.when)
		notifications = append(notifications, r.Notification)
	}
	slices.SortStableFunc(notifications, func(a, b Notification) int { return cmp.Compare(b.PostTime, a.PostTime) })
	return notifications, nil
}

// unwrap takes the text out of "SpannableString (text)".
func unwrap(value string) string {
	if opening := typedValue.FindString(value); opening != "" {
		return strings.TrimSuffix(value[len(opening):], ")")
	}
	if value == "null" {
		return ""
	}
	return value
}
