package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed; .ci/run installs it")
	}
	if exec.CommandContext(t.Context(), "node", "-e", "require.resolve('playwright-core')").Run() != nil {
		t.Skip("node, or playwright-core in NODE_PATH, is missing; .ci/run installs them")
	}
	f, phones := startDev(t, 2)
	payer, inHand := phones[0], phones[1]
	// Another port of the same host is another origin, and yet the browser sends it the session's cookie.
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/ui/submit"><input name="goal" value="From elsewhere"><button>Send</button></form>`, f.at.URL)
	}))
	defer elsewhere.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	defer cancel()
	script := exec.CommandContext(ctx, "node", "testdata/dashboard.js")
	script.Env = append(os.Environ(), "CHROMIUM="+chromium, "DASHBOARD="+f.at.URL, "ELSEWHERE="+elsewhere.URL, "TOKEN="+f.createToken("ada", access.Approver),
		"PAY_TASK="+f.payTask(), "PAYER="+payer.Serial(), "IN_HAND="+inHand.Serial())
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	wantPayments(t, payer, 1)
	wantTaps(t, payer, eraseButton, 0)
	wantTaps(t, inHand, "Notes", 1)
	for _, want := range []sim.Input{{Kind: "key", Target: "BACK"}, {Kind: "key", Target: "HOME"}} {
		if !slices.ContainsFunc(inHand.Record(), func(got sim.Input) bool { return got.Kind == want.Kind && got.Target == want.Target }) {
			t.Errorf("the phone in hand did not get %+v: %+v", want, inHand.Record())
		}
	}
	for _, made := range must(f.api.List(t.Context(), wire.Filter{}))(t) {
		if made.Spec.Goal == "From elsewhere" || made.Spec.Goal == eraseGoal && made.Status != task.Cancelled {
			t.Errorf("the task %q is %s", made.Spec.Goal, made.Status)
		}
	}
}
