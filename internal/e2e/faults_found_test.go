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
	f, phones := startBoth(t, newMachine(t))
	for _, phone := range phones {
		phone.DropInput(handset.KindLaunch, "")
		spec := faultrun.Order{Name: "t1", Flow: true, Payment: faultrun.Allowed}.Spec()
		spec.Device = phone.Serial()
		loadShop(t, phone, handset.Data{Account: "qa"})
		if f.end(f.submitSpec(spec), 0); phone.Handset().Traps() != 0 {
			t.Errorf("%s lost no launch", phone.Serial())
		}
		wantTaps(t, phone, "Pay", 1)
	}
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
