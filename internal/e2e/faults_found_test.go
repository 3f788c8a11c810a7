package e2e

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// These stage, one at a time, what a fault run meets only by chance.

func (r *rig) order(order faultrun.Order) string {
	r.t.Helper()
	return must(r.api.Submit(r.t.Context(), order.Spec(), ""))(r.t).ID
}

func TestAppIsOpenedAgainIfItsLaunchWasLost(t *testing.T) {
	t.Parallel()
	r := startRig(t, "none", []int{1})
	r.phones[0].DropInput(handset.KindLaunch, "")
	r.end(r.order(faultrun.Order{Name: "t1", Flow: true, Payment: faultrun.Allowed}), 0)
	if traps := r.phones[0].Handset().Traps(); traps != 0 {
		t.Error("no launch was lost")
	}
	wantTaps(t, r.phones[0], "Pay", 1)
}

func TestHostComesBackFromAPowerCut(t *testing.T) {
	t.Parallel()
	r := startRig(t, "none", []int{1})
	host := r.hosts[0]
	hearOfTheEnd := host.link.Stall() // a machine without power closes no connection
	host.crash()
	host.process = host.again("--server", r.at.URL)
	eventually(t, "the host to meet its old connection", func() bool { return strings.Contains(host.stderr.String(), "does not answer") })
	hearOfTheEnd()
	host.awaitReady()
	r.end(r.order(faultrun.Order{Name: "t1"}), 0)
}
