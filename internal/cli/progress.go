package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// quietLimit is how long a CI log stays silent, since some servers end a job that prints nothing.
const quietLimit = time.Minute

// progress prints a line for each decided case. On a terminal it keeps a line of counts below them.
type progress struct {
	out   Printer
	fleet *client.Client
	// stream prints each update as a line of JSON.
	stream bool
	// columns returns the terminal's width. It is nil where there is none.
	columns func() int
	began   time.Time

	mu      sync.Mutex
	counts  run.Counts
	reason  string
	seq     int
	asked   map[string]bool
	printed time.Time
}

func newProgress(out Printer, fleet *client.Client) *progress {
	p := &progress{out: out, fleet: fleet, began: time.Now(), printed: time.Now(), asked: map[string]bool{}}
	if file, ok := out.Err.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("CI") == "" && os.Getenv("TERM") != "dumb" {
		p.columns = func() int {
			if columns, _, _ := term.GetSize(int(file.Fd())); columns > 0 {
				return columns
			}
			return 80
		}
	}
	return p
}

func (p *progress) follow(ctx context.Context, id string) (run.Run, error) {
	ticking, stop := context.WithCancel(ctx)
	var ticker sync.WaitGroup
	ticker.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticking.Done():
				return
			case <-ticks:
				p.above(p.keepAliveLocked)
			}
		}
	})
	ended, err := p.fleet.WatchRun(ctx, id,
		func(update run.Update) { p.above(func() { p.showLocked(ctx, update) }) },
		func(error) {
			p.above(func() { p.out.Note("Lost the connection to fleetd. The run is safe; waiting for fleetd to return.") })
		})
	stop()
	ticker.Wait()
	p.draw("")
	return ended, err
}

// cancel stops the run of an interrupted command, and waits a little to see it end.
func (p *progress) cancel(ctx context.Context, id string) (run.Run, error) {
	p.out.Note("Interrupted; cancelling the run. Interrupt again to leave at once.")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	_, _ = p.fleet.CancelRun(ctx, id) // the watch shows whether it took, or the run ended first
	ended, err := p.follow(ctx, id)
	if err != nil {
		err = exit{code: task.ExitInterrupted, err: fmt.Errorf("interrupted, and the run was not seen to end; run `fleetctl cancel %s`", id)}
	}
	return ended, err
}

// above prints lines above the live one, with p.mu held.
func (p *progress) above(printLines func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw("")
	printLines()
	if p.columns != nil {
		const cells = 20
		filled := cells * decided(p.counts) / max(1, p.counts.Total)
		p.draw("[" + strings.Repeat("=", filled) + strings.Repeat(" ", cells-filled) + "] " + p.statusLocked())
	}
}

// draw replaces the live line. It stops short of the edge, since a line that wraps cannot be erased.
func (p *progress) draw(text string) {
	if p.columns == nil {
		return
	}
	text, room := harmless(text), p.columns()
	for at, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			room--
		}
		if room--; room < 1 {
			text = text[:at]
			break
		}
	}
	_, _ = io.WriteString(p.out.Err, "\r\x1b[K"+text)
}

func decided(counts run.Counts) int { return counts.Total - counts.NotRun }

func (p *progress) statusLocked() string {
	status := fmt.Sprintf("%d/%d in %s: %s; %d running", decided(p.counts), p.counts.Total, time.Since(p.began).Round(time.Second), verdicts(p.counts), p.counts.Running)
	if p.reason != "" {
		status += "; " + p.reason
	}
	return status
}

func (p *progress) keepAliveLocked() {
	if p.columns == nil && time.Since(p.printed) >= quietLimit {
		p.out.Note("%s", p.statusLocked())
		p.printed = time.Now()
	}
}

func (p *progress) showLocked(ctx context.Context, update run.Update) {
	if p.stream {
		Show(p.out, update, nil)
	}
	if update.Run != nil {
		p.counts = update.Run.Counts
	}
	if update.Counts != nil {
		p.counts = *update.Counts
	}
	if update.Case != nil && update.Seq > p.seq { // a watch after an interrupt begins again
		p.seq, p.printed = update.Seq, time.Now()
		p.out.result(*update.Case)
	}
	if update.Reason != "" || update.Counts != nil && update.Case == nil {
		if update.Reason != "" && update.Reason != p.reason && p.columns == nil {
			p.out.Note("Waiting: %s", update.Reason)
		}
		p.reason = update.Reason
	}
	if update.Question != nil {
		p.askLocked(ctx, *update.Question)
	}
}

func (p *progress) askLocked(ctx context.Context, waiting run.Waiting) {
	attempt, err := p.fleet.Task(ctx, waiting.Task)
	switch {
	case err != nil:
		p.out.Note("%s waits for a person: %s `fleetctl get %[1]s` says how to reply.", waiting.Task, waiting.Prompt)
	case attempt.Question != nil && !p.asked[attempt.Question.ID]:
		p.asked[attempt.Question.ID] = true
		p.out.Note("%s on %s waits for a person: %s Reply with %s.", attempt.Spec.Name, attempt.Device, attempt.Question.Prompt, howToReply(attempt))
	}
}
