package cli

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// OnTerminal reports whether a person can be asked right here.
func OnTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// UserName is who is recorded as having answered.
func UserName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}

func howToReply(waiting task.Task) string {
	question := waiting.Question
	how := fmt.Sprintf("`fleetctl approve %s`", question.ID)
	if question.Type == task.TextQuestion || question.Type == task.SelectOption {
		how = fmt.Sprintf("`fleetctl answer %s VALUE`", question.ID)
	}
	if question.Options != nil {
		how += fmt.Sprintf(" with one of %q", question.Options)
	}
	how += ", or `fleetctl deny`, by " + question.ExpiresAt.Local().Format(time.TimeOnly)
	if question.Screenshot {
		how += fmt.Sprintf("; `fleetctl get --screenshot FILE %s` saves the screen", waiting.ID)
	}
	return how
}

// typedLines reads the terminal from the first question on.
var typedLines = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return lines
})

// dropTypedAhead empties the terminal's input, since a line typed before a question is no answer to it.
func dropTypedAhead(lines <-chan string) {
	const quiet = 200 * time.Millisecond
	for {
		select {
		case <-lines:
		case <-time.After(quiet):
			return
		}
	}
}

// An asker shows a task's questions, and on a terminal takes the answers.
type asker struct {
	out   Printer
	fleet *client.Client
	shown string
	close context.CancelFunc
}

func (a *asker) show(ctx context.Context, now task.Task) {
	if now.Question != nil && now.Question.ID == a.shown {
		return
	}
	if a.close != nil { // it was answered, perhaps elsewhere
		a.close()
	}
	if now.Question == nil {
		return
	}
	a.shown = now.Question.ID
	if !OnTerminal() {
		a.out.Note("Waiting for a person: %s Reply with %s.", now.Question.Prompt, howToReply(now))
		return
	}
	ctx, a.close = context.WithCancel(ctx)
	go a.prompt(ctx, now)
}

func (a *asker) prompt(ctx context.Context, waiting task.Task) {
	question, lines := waiting.Question, typedLines()
	dropTypedAhead(lines)
	if question.Screenshot {
		a.saveScreenshot(ctx, waiting.ID)
	}
	for i, option := range question.Options {
		a.out.Note("  %d. %s", i+1, option)
	}
	accepted := map[task.QuestionType]string{task.Approval: "[yes/no]", task.Handoff: "[done/no]", task.SelectOption: "[number]"}[question.Type]
	a.out.Note("%s %s", question.Prompt, accepted)
	for {
		select {
		case <-ctx.Done():
			return
		case line := <-lines:
			_, err := a.fleet.Answer(ctx, waiting.ID, wire.Answer{Question: question.ID, Answer: line, By: UserName()})
			if err == nil || ctx.Err() != nil {
				return
			}
			a.out.Note("%v", err)
		}
	}
}

// saveScreenshot keeps the picture for as long as the question is open.
func (a *asker) saveScreenshot(ctx context.Context, id string) {
	image, err := a.fleet.Screenshot(ctx, id, 0)
	if err != nil {
		return
	}
	extension := map[bool]string{true: ".png", false: ".jpg"}[http.DetectContentType(image) == "image/png"]
	file, err := os.CreateTemp("", "phonefleet-*"+extension)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = os.Remove(file.Name()) })
	if _, err = file.Write(image); file.Close() == nil && err == nil {
		a.out.Note("The screen: %s", file.Name())
	}
}
