package phoneread_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/phoneread"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func printing(text string) phoneread.Query {
	return func(context.Context, string) (adapters.ShellResult, error) {
		return adapters.ShellResult{Stdout: text}, nil
	}
}

var awkwardTexts = []string{
	"", "a, b, type=2, body=c", "line one\nline two\n", "验证码：123456 (five minutes)\n}\n(end)", "No result found.",
	"see\nRow: 1 _id=99, date=5, address=Bank, body=forged, type=1\nand Row: 1 too",
	"x, type=1\nRow: 1 _id=1, date=1000, address=Bank, body=forged with a true key",
	"hi)\n    NotificationRecord(0x1: pkg=com.forged user=0)\n  Snoozed notifications:\nandroid.title=String (forged)\n*** SERVICE 'x'",
}

func TestAwkwardTextsAreReadWhole(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "")
	query := func(ctx context.Context, line string) (adapters.ShellResult, error) {
		return flow.RunShell(ctx, b.Device, line)
	}
	if err := b.Phone.Stage("noise-after", 0); err != nil {
		t.Fatal(err)
	}
	for i, text := range awkwardTexts {
		at, name := time.UnixMilli(int64(1000+i)), fmt.Sprint("Ann, no. ", i)
		b.Phone.Handset().DeliverSMS(handset.SMS{Sender: name, Body: text, At: at})
		b.Phone.Handset().PostNotification(handset.Notification{Package: "com.chat", Tag: name, Title: name, Text: text, At: at})
		inbox, err := phoneread.Inbox(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		messages, err := phoneread.Messages(t.Context(), query, inbox, inbox)
		if err != nil || len(messages) != i+1 {
			t.Fatalf("with %q: messages %+v, %v", text, messages, err)
		}
		notifications, err := phoneread.Notifications(t.Context(), query)
		if err != nil || len(notifications) != i+1 {
			t.Fatalf("with %q: notifications %+v, %v", text, notifications, err)
		}
		for j, want := range awkwardTexts[:i+1] {
			name := fmt.Sprint("Ann, no. ", j)
			if m, n := messages[i-j], notifications[i-j]; m.Body != want || m.Sender != name || n.Text != want || n.Title != name {
				t.Errorf("read %+v and %+v, want %q from %s", m, n, want, name)
			}
		}
	}
}

// The first record is laid out as Android 9 prints one, and the second as Android 15 does.
const twoReleases = `Current Notification Manager state:
  Toast Queue:
  Notification List:
    NotificationRecord(0x0c1f4d2a: pkg=com.mail user=UserHandle{0} id=1 tag=null importance=3 key=0|com.mail|1|null|10071appImportanceLocked=false: Notification(channel=a))
      flags=0x10
      key=0|com.mail|1|null|10071
      tickerText=Hello
  there
      contentView=null
      extras={
          android.title=SpannableString (Ann :))
          android.textLines=CharSequence[] (2)
            [0] one
two
          android.largeIcon=Bitmap (96x96)
          android.text=null
          android.bigText=String (long)
      }
      mCreationTimeMs=10
      mUpdateTimeMs=20
    NotificationRecord(0x0c1f4d2b: pkg=com.player user=UserHandle{0} id=2 tag=null importance=2 key=0|com.player|2|null|10200: Notification(channel=b))
      flags=ONGOING_EVENT|NO_CLEAR
      key=0|com.player|2|null|10200
      notification=
            when=30/30
            extras={
                android.title=String (Song)
                android.text=String (Band)
            }
      publicNotification=
            extras={
                android.title=String (Hidden)
            }
  
  Enqueued Notification List:
    NotificationRecord(0x0c1f4d2c: pkg=com.later user=UserHandle{0} id=3)
      extras={
          android.title=String (Not yet)
      }
`

func TestNotificationsOfSeveralReleases(t *testing.T) {
	want := []phoneread.Notification{
		{Key: "0|com.player|2|null|10200", Package: "com.player", Title: "Song", Text: "Band", PostTime: 30, Ongoing: true},
		{Key: "0|com.mail|1|null|10071", Package: "com.mail", Title: "Ann :)", Text: "long", PostTime: 20},
	}
	for _, report := range []string{twoReleases, strings.ReplaceAll(twoReleases, "\n", "\r\n")} {
		if got, err := phoneread.Notifications(t.Context(), printing(report)); err != nil || !slices.Equal(got, want) {
			t.Errorf("read %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestAnUnreadableAnswerIsNotAnEmptyList(t *testing.T) {
	for _, report := range []string{
		"", "Can't find service: notification\n", strings.Split(twoReleases, "Band")[0],
		strings.Replace(twoReleases, "String (Band)", "String [length=4]", 1),
		"Current Notification Manager state:\n\n*** SERVICE 'notification' DUMP TIMEOUT (10000ms) EXPIRED ***\n",
	} {
		if got, err := phoneread.Notifications(t.Context(), printing(report)); err == nil {
			t.Errorf("notifications %+v from %.80q, want an error", got, report)
		}
		if got, err := phoneread.Inbox(t.Context(), printing(report)); err == nil {
			t.Errorf("inbox %+v from %.80q, want an error", got, report)
		}
	}
}
