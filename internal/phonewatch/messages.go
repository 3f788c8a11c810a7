package phonewatch

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/phoneread"
)

// shellPackage is who posts what a flow sends.
const shellPackage = "com.android.shell"

// notifications counts an update as a new event, as Android's listeners do.
func (w *watcher) notifications(ctx context.Context) ([]Event, error) {
	showing, err := phoneread.Notifications(ctx, w.query)
	var events []Event
	for _, n := range slices.Backward(showing) {
		posted := strconv.FormatInt(n.PostTime, 10)
		events = append(events, Event{ID: identify(Notification, n.Package, n.Key, posted, n.Title, n.Text), Fields: map[string]string{
			"package": n.Package, "title": n.Title, "text": n.Text, "timestamp": posted,
			"ongoing": strconv.FormatBool(n.Ongoing), "self": strconv.FormatBool(n.Package == shellPackage),
		}})
	}
	return events, err
}

// messages reads the text only of those that will be reported.
func (w *watcher) messages(ctx context.Context) ([]Event, error) {
	inbox, err := phoneread.Inbox(ctx, w.query)
	if err != nil {
		return nil, err
	}
	id := func(key phoneread.SMSKey) string { return fmt.Sprintf("%s-%d-%d", SMS, key.ID, key.Date) }
	var events []Event
	var fresh []phoneread.SMSKey
	for _, key := range slices.Backward(inbox) {
		if _, old := w.seen[id(key)]; old || w.reads == 0 {
			events = append(events, Event{ID: id(key)})
		} else {
			fresh = append(fresh, key)
		}
	}
	messages, err := phoneread.Messages(ctx, w.query, inbox, fresh)
	for _, message := range messages {
		events = append(events, Event{ID: id(message.SMSKey), Fields: map[string]string{"sender": message.Sender, "body": message.Body}})
	}
	return events, err
}
