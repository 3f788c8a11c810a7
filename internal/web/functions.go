package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/report"
	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/task"
)

var functions = template.FuncMap{
	"sentence": sentence, "taskTitle": taskTitle, "taskMark": taskMark, "openMark": openMark, "stateMark": stateMark, "moment": moment, "elapsed": elapsed,
	"phonePath": phonePath, "pictureFrom": pictureFrom,
	"percent":  func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"degrees":  func(heat *float64) string { return fmt.Sprintf("%.0f °C", *heat) },
	"duration": func(d task.Duration) time.Duration { return time.Duration(d) },
}

func phonePath(id string) string { return Root + "phones/" + url.PathEscape(id) }
func taskPath(id string) string  { return Root + "tasks/" + url.PathEscape(id) }
func leasePath(id string) string { return Root + "leases/" + url.PathEscape(id) }
func runPath(id string) string   { return Root + "runs/" + url.PathEscape(id) }

// sentence gives a capital to a message that starts with a word, and not with a name such as sim-01 or fleetd.
func sentence(message string) string {
	message = view.Plain(message)
	word, _, _ := strings.Cut(message, " ")
	if word == "" || strings.HasPrefix(word, "fleet") || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return message
	}
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:]
}

func taskTitle(t task.Task) string {
	if t.Run != nil {
		return view.Plain(t.Run.Case)
	}
	return view.Clip(view.Plain(cmp.Or(t.Spec.Name, t.Spec.Title(), t.ID)), 200)
}

var openMarks = map[task.Status]view.Mark{
	task.Queued:         {Class: "idle", Sign: "…", Label: "Queued"},
	task.Running:        {Class: "busy", Sign: "▸", Label: "Running"},
	task.Recovering:     {Class: "fleet", Sign: "↻", Label: "Recovering"},
	task.WaitingForUser: {Class: "flaky", Sign: "?", Label: "Needs a person"},
}

// openMark is nil for a final status.
func openMark(status task.Status) *view.Mark {
	if mark, open := openMarks[status]; open {
		return &mark
	}
	return nil
}

// taskMark agrees with the report, which tells the fleet's failures from the app's.
func taskMark(t task.Task) view.Mark {
	if mark := openMark(t.Status); mark != nil {
		return *mark
	}
	return view.NewResult(report.OfTask(t), 0).Shown[0].Mark
}

func stateMark(state devicepool.State) view.Mark {
	mark := view.Mark{Class: "idle", Sign: "–", Label: sentence(string(state))}
	switch state {
	case devicepool.Ready:
		mark.Class, mark.Sign = "pass", "✓"
	case devicepool.Leased, devicepool.Preparing:
		mark.Class, mark.Sign = "busy", "▸"
	case devicepool.Draining, devicepool.Unauthorized:
		mark.Class, mark.Sign = "flaky", "!"
	case devicepool.Quarantined:
		mark.Class, mark.Sign = "fail", "✕"
	}
	return mark
}

// moment is a time that the script rewords, as in "3 min ago". So the page itself does not change as time passes.
func moment(t time.Time) template.HTML {
	t = t.UTC()
	return template.HTML(`<time datetime="` + t.Format(time.RFC3339) + `">` + t.Format("2 Jan 15:04") + ` UTC</time>`)
}

func elapsed(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", max(0, d.Milliseconds()))
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}
