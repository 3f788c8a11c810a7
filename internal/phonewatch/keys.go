package phonewatch

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/phoneread"
)

// actionDown is Android's number for a press.
const actionDown = "0"

// keyPress matches a key going down: the kernel's time, the device and the Linux code.
var keyPress = regexp.MustCompile(`(?m)^\[ *(\d+\.\d+)\] (?:(\S+): )?0001 ([[:xdigit:]]{4}) 00000001\b`)

// androidKeys maps Linux's codes as Android's generic key layout does. A touch screen's buttons have no entry.
var androidKeys = func() map[int64]int {
	keys := map[int64]int{
		1: 111, 11: 7, 12: 69, 13: 70, 14: 67, 15: 61, 28: 66, 57: 62, // escape, 0, minus, equals, backspace, tab, enter, space
		102: 122, 103: 19, 104: 92, 105: 21, 106: 22, 107: 123, 108: 20, 109: 93, 111: 112, // moving and deleting
		113: 164, 114: 25, 115: 24, 116: 26, // mute, volume down and up, power
		127: 82, 139: 82, 142: 223, 143: 224, 158: 4, 159: 125, 172: 3, 217: 84, 353: 23, 580: 187, // menu, sleep, wake, back, forward, home, search, select, recents
		163: 87, 164: 85, 165: 88, 166: 86, 168: 89, 200: 126, 201: 127, 207: 126, 208: 90, // media
		169: 5, 212: 27, 226: 79, 528: 80, 582: 231, 583: 219, // call, camera, headset, focus, assistants
	}
	for i := range 9 {
		keys[int64(2+i)] = 8 + i // 1 to 9
	}
	for i := range 10 {
		keys[int64(59+i)] = 131 + i // F1 to F10
	}
	for first, row := range map[int]string{16: "qwertyuiop", 30: "asdfghjkl", 44: "zxcvbnm"} {
		for i, letter := range row {
			keys[int64(first+i)] = 29 + int(letter-'a')
		}
	}
	return keys
}()

// listen runs overlapping slices. The kernel's time tells that two of them saw one press.
func (w *watcher) listen(ctx context.Context) {
	type slice struct {
		events []Event
		err    error
	}
	const mostAtOnce = 3
	ended, running := make(chan slice, mostAtOnce), 0
	var group sync.WaitGroup
	defer group.Wait()
	for due := time.After(0); ; {
		select {
		case <-ctx.Done():
			return
		case done := <-ended:
			running--
			w.take(ctx, done.events, done.err, true)
		case <-due:
			if due = time.After(w.pace.step); running < mostAtOnce {
				running++
				group.Go(func() {
					events, err := w.presses(ctx)
					ended <- slice{events, err}
				})
			}
		}
	}
}

// presses has the phone end the slice itself, so nothing is left running if the host goes away.
func (w *watcher) presses(ctx context.Context) ([]Event, error) {
	reply, err := phoneread.Ask(ctx, w.query, fmt.Sprintf("getevent -t & sleep %g; kill $!", w.pace.slice.Seconds()))
	if err != nil {
		return nil, err
	}
	found := keyPress.FindAllStringSubmatch(reply.Text, -1)
	if found == nil && !strings.Contains(reply.Text, "add device") {
		return nil, reply.Lacks("which keys are pressed")
	}
	var events []Event
	for _, press := range found {
		linux, _ := strconv.ParseInt(press[3], 16, 32)
		if code, known := androidKeys[linux]; known {
			events = append(events, Event{ID: identify(Key, press[1:]...), Fields: map[string]string{"keycode": strconv.Itoa(code), "action": actionDown}})
		}
	}
	return events, nil
}
