package android

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	appiumPackage = "io.appium.uiautomator2.server"
	appiumRunner  = appiumPackage + ".test/androidx.test.runner.AndroidJUnitRunner"
	appiumPort    = 6790
	// sessionNote holds the id of the session that Phonefleet opened, which
	// tells its server from anyone else's after a restart or over a second link.
	sessionNote = scratchPrefix + "uiautomator2-session"
	// By default each call waits 10 s for an animation to end, and the server exits when a hub cuts the power.
	appiumSettings = `{"settings":{"waitForIdleTimeout":100,"shutdownOnPowerDisconnect":false}}`
)

var (
	sessionID        = regexp.MustCompile(`(?m)^[\w-]{1,100}$`)
	exitReason       = regexp.MustCompile(`(?m)^INSTRUMENTATION_(?:RESULT: (?:short|long)Msg=|STATUS: (?:Error|stack)=|ABORTED: )(.+)`)
	errForeignServer = errors.New("a UiAutomator2 server that Phonefleet did not start is running on the phone: end that Appium session")
	errServerExited  = errors.New("the server exited")
)

// An appiumService is Appium's UiAutomator2 server.
type appiumService struct {
	*device
	supply supply
}

func (a *appiumService) serve(ctx context.Context, ready func(backend)) (err error) {
	switch err := a.checkStatus(ctx); {
	case err == nil:
		return a.share(ctx, ready)
	case !errors.Is(err, adb.ErrRefused):
		return err
	}
	if err := a.supply.ensure(ctx, a.device); err != nil {
		return err
	}
	release, err := a.claimAutomation(ctx)
	if err != nil {
		return err
	}
	release = sync.OnceFunc(release)
	defer release()

	var running sync.WaitGroup
	defer running.Wait()
	instrumentation, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	ended := make(chan error, 1)
	running.Go(func() { ended <- a.instrument(instrumentation) })
	defer func() {
		// Hanging up may leave the server running. Once it has exited, though, the package may be another's.
		if !errors.Is(err, errServerExited) && (len(ended) == 0 || !errors.Is(<-ended, errServerExited)) {
			a.kill(ctx)
		}
	}()

	session, err := a.openSession(ctx, ended)
	if err != nil {
		return err
	}
	ready(session)
	release()
	return a.watchHealth(ctx, ended, a.checkStatus)
}

// instrument returns when the server's process, or the link to it, ends.
func (a *appiumService) instrument(ctx context.Context) error {
	command := adb.Cmd("am instrument", "-w", "-e", "disableAnalytics", "true", appiumRunner)
	result, err := a.shell(ctx, command.Within(adb.Forever))
	if err != nil {
		return err
	}
	return fmt.Errorf("%w (%s): check that its two APKs are of one version, and that no other automation runs on the phone", errServerExited, explainExit(result.Text()))
}

func explainExit(output string) string {
	reasons := exitReason.FindAllStringSubmatch(output, -1)
	if reasons == nil {
		return "it printed " + excerpt(output)
	}
	return fmt.Sprintf("%.200q", strings.TrimSpace(reasons[len(reasons)-1][1]))
}

func (a *appiumService) kill(ctx context.Context) {
	a.tidy(ctx, adb.Cmd("am force-stop", appiumPackage))
}

func (a *appiumService) checkStatus(ctx context.Context) error {
	_, _, err := a.callAppium(ctx, adb.Get("uiautomator2 status", "/status"))
	return err
}

func (a *appiumService) openSession(ctx context.Context, ended <-chan error) (*appiumSession, error) {
	answers, err := a.poll(ctx, func() (bool, error) {
		select {
		case err := <-ended:
			return false, err
		default:
			return a.checkStatus(ctx) == nil, nil
		}
	})
	if !answers {
		return nil, cmp.Or(err, fmt.Errorf("the server did not answer within %s of its start: exempt it from the phone's battery saver", a.timeout))
	}
	reply, _, err := a.callAppium(ctx, adb.Post("uiautomator2 session", "/session", `{"capabilities":{"firstMatch":[{}],"alwaysMatch":{}}}`))
	if err != nil {
		return nil, err
	}
	var nested appiumReply
	_ = json.Unmarshal(reply.Value, &nested) // Versions differ in where they put the id.
	session := &appiumSession{device: a.device, id: sessionID.FindString(cmp.Or(nested.SessionID, reply.SessionID))}
	if session.id == "" {
		return nil, errors.New("the server opened no session: use a current version of its APKs")
	}
	if _, _, err := session.call(ctx, adb.Post("uiautomator2 settings", "/appium/settings", appiumSettings)); err != nil {
		return nil, err
	}
	// Without the note the server still works. It just cannot be shared.
	_, _ = a.transport.Push(ctx, strings.NewReader(session.id+"\n"), sessionNote)
	return session, nil
}

// share uses a server that is already running, if Phonefleet started it. It is
// stopped only if it fails, because another link to the phone may be using it.
func (a *appiumService) share(ctx context.Context, ready func(backend)) error {
	note, err := a.ask(ctx, adb.Cmd("cat", sessionNote))
	if err != nil {
		return err
	}
	session := &appiumSession{device: a.device, id: sessionID.FindString(note)}
	isOurs := func(ctx context.Context) error {
		reply, _, _ := a.callAppium(ctx, adb.Get("uiautomator2 sessions", "/sessions"))
		if session.id == "" || !bytes.Contains(reply.Value, []byte(`"`+session.id+`"`)) {
			return errForeignServer
		}
		return nil
	}
	if err := isOurs(ctx); err != nil {
		return err
	}
	ready(session)
	err = a.watchHealth(ctx, nil, a.checkStatus)
	if !errors.Is(context.Cause(ctx), context.Canceled) {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		if isOurs(last) == nil {
			a.kill(ctx)
		}
	}
	return err
}
