package phoneread

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// An SMSKey names a message. A phone reuses the ID of one that was deleted.
type SMSKey struct {
	ID   int64
	Date int64 // milliseconds since 1970, by the phone's clock
}

// An SMS is a message of the inbox.
type SMS struct {
	SMSKey
	Sender, Body string
}

const (
	inboxQuery = "content query --uri content://sms/inbox --sort 'date DESC' --projection _id:date"
	// The last column shows where a body ends.
	bodiesQuery = inboxQuery + ":address:body:type --where "
)

var (
	noRows     = regexp.MustCompile(`(?m)^No result found\.$`)
	keyRow     = regexp.MustCompile(`(?m)^Row: (\d+) _id=(\d+), date=(-?\d+|NULL)`)
	messageRow = regexp.MustCompile(`(?s)^, address=(.*?), body=(.*), type=\w+\n`)
)

// Empty reports whether a content query answered that it has no rows.
func (r Reply) Empty() bool { return noRows.MatchString(r.Text) }

// Inbox lists an Android phone's received messages, newest first. It asks for no text, so no sender can forge a row of it.
func Inbox(ctx context.Context, query Query) ([]SMSKey, error) {
	reply, err := Ask(ctx, query, inboxQuery)
	if err != nil {
		return nil, err
	}
	var keys []SMSKey
	for _, row := range keyRow.FindAllStringSubmatch(reply.Text, -1) {
		keys = append(keys, keyOf(row[2], row[3]))
	}
	if len(keys) == 0 && !reply.Empty() {
		return nil, reply.Lacks("its messages")
	}
	slices.SortFunc(keys, func(a, b SMSKey) int { return cmp.Or(cmp.Compare(b.Date, a.Date), cmp.Compare(b.ID, a.ID)) })
	return keys, nil
}

func keyOf(id, date string) (key SMSKey) {
	key.ID, _ = strconv.ParseInt(id, 10, 64)
	key.Date, _ = strconv.ParseInt(date, 10, 64)
	return key
}

// Messages reads the wanted part of an Inbox, in the order given. One that has since been deleted is left out.
func Messages(ctx context.Context, query Query, inbox, wanted []SMSKey) ([]SMS, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	oldest, last := wanted[0].Date, wanted[0].ID
	for _, key := range wanted {
		oldest, last = min(oldest, key.Date), max(last, key.ID)
	}
	reply, err := Ask(ctx, query, fmt.Sprintf("%s'date>=%d AND _id<=%d'", bodiesQuery, oldest, last))
	if err != nil {
		return nil, err
	}
	rows := splitRows(reply.Text, inbox)
	var messages []SMS
	for _, key := range wanted {
		columns := messageRow.FindStringSubmatch(rows[key])
		if columns == nil {
			if columns, err = readAlone(ctx, query, key); err != nil {
				return nil, err
			}
		}
		if columns != nil {
			messages = append(messages, SMS{SMSKey: key, Sender: orEmpty(columns[1]), Body: orEmpty(columns[2])})
		}
	}
	return messages, nil
}

// splitRows cuts only where a row of the inbox begins, because the tool escapes nothing. It gives nil if a body imitates one.
func splitRows(text string, inbox []SMSKey) map[SMSKey]string {
	known, rows := map[SMSKey]bool{}, map[SMSKey]string{}
	for _, key := range inbox {
		known[key] = true
	}
	var previous SMSKey
	var from int
	for _, at := range keyRow.FindAllStringSubmatchIndex(text, -1) {
		key := keyOf(text[at[4]:at[5]], text[at[6]:at[7]])
		if !known[key] {
			continue
		}
		if _, repeated := rows[key]; repeated || text[at[2]:at[3]] != strconv.Itoa(len(rows)) {
			return nil
		}
		if len(rows) > 0 {
			rows[previous] = text[from:at[0]]
		}
		rows[key], previous, from = text[at[1]:], key, at[1]
	}
	return rows
}

// readAlone needs no cutting. It gives nil for a message that is gone.
func readAlone(ctx context.Context, query Query, key SMSKey) (columns []string, err error) {
	reply, err := Ask(ctx, query, fmt.Sprintf("%s_id=%d", bodiesQuery, key.ID))
	if err != nil {
		return nil, err
	}
	at := keyRow.FindStringSubmatchIndex(reply.Text)
	switch {
	case at == nil && reply.Empty(), at != nil && keyOf(reply.Text[at[4]:at[5]], reply.Text[at[6]:at[7]]) != key:
		return nil, nil
	case at != nil:
		columns = messageRow.FindStringSubmatch(reply.Text[at[1]:])
	}
	if columns == nil {
		return nil, reply.Lacks("the text of its messages")
	}
	return columns, nil
}

func orEmpty(column string) string {
	if column == "NULL" {
		return ""
	}
	return column
}
