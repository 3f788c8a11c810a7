package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/sim"
)

// A rig is a server with TLS, and hosts that have joined it, each through a link of its own.
type rig struct {
	*fleet
	server *daemon
	hosts  []*rigHost
	phones []*sim.Phone
	listed []devicepool.Phone
}

type rigHost struct {
	*daemon
	rack *sim.Rack
	link *faultrun.Link
	// linkBusy is held by the fault that has the link.
	linkBusy sync.Mutex
}

// A daemon is a process that faults stop and start.
type daemon struct {
	// busy is held by the fault that has the process, and guards it.
	busy sync.Mutex
	*process
	again func(flags ...string) *process
}

// crash fails the test if the daemon had given up by itself.
func (d *daemon) crash() {
	d.wantAlive()
	d.kill()
}

func (d *daemon) wantAlive() {
	select {
	case <-d.done:
		d.t.Errorf("ended by itself: %s", d.process)
	default:
	}
}

// startRig gives each host that many phones, every fourth of them HarmonyOS.
//
// A host dials the server's own port numbers, so each link needs an address of its own. All lie in a
// corner of loopback that is picked at random, where nothing else takes a port while fleetd is down.
func startRig(t testing.TB, latency string, phones []int, env ...string) *rig {
	t.Helper()
	var addresses []string
	for subnet := fmt.Sprintf("127.%d.%d.", 1+rand.IntN(250), rand.IntN(250)); len(addresses) <= len(phones); {
		addresses = append(addresses, fmt.Sprint(subnet, len(addresses)+1))
	}
	ports := freePortsAt(t, addresses[0], 3)
	env = append(slices.Clone(env), "FLEET_LOG_LEVEL=warn")
	r := &rig{fleet: newMachine(t, env...).startFleet("serve", "--tls", "--advertise", strings.Join(addresses, ","),
		"--listen", net.JoinHostPort(addresses[0], ports[0]), "--temporal-port", ports[1], "--nats-port", ports[2])}
	r.server = &daemon{process: r.fleetd, again: func(flags ...string) *process { return r.start("fleetd", append(flags, r.args...)...) }}

	for i, count := range phones {
		name, there, address := fmt.Sprint("rack", i+1), newMachine(t, env...), addresses[i+1]
		h := &rigHost{link: faultrun.NewLink(), rack: startRack(t, sim.Options{Android: count - count/4, Harmony: count / 4, SerialPrefix: name, Latency: latency})}
		for _, port := range ports {
			h.link.Forward(t.Context(), must(net.Listen("tcp", net.JoinHostPort(address, port)))(t), net.JoinHostPort(addresses[0], port))
		}
		if err := faultrun.SignIn(h.rack.Phones()); err != nil {
			t.Fatal(err)
		}
		args := []string{"--adb-server", h.rack.ADBServer(), "--hdc-server", h.rack.HDCServer()}
		h.daemon = &daemon{
			process: there.start("fleethost", append(args, "--join", r.invite("--name", name), "--server", "https://"+net.JoinHostPort(address, ports[0]))...),
			again:   func(flags ...string) *process { return there.start("fleethost", append(flags, args...)...) },
		}
		r.hosts, r.phones = append(r.hosts, h), append(r.phones, h.rack.Phones()...)
	}
	for _, h := range r.hosts {
		h.awaitReady()
	}
	eventually(t, "every phone to be ready", r.allReady)
	r.listed = must(r.api.Devices(t.Context()))(t)
	return r
}

func freePortsAt(t testing.TB, ip string, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
		if err != nil {
			t.Skipf("needs all of 127.0.0.0/8 on loopback, as Linux has: %v", err)
		}
		defer func() { _ = listener.Close() }() // held until the end, so that no port comes twice
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

func (r *rig) allReady() bool {
	ready, _ := r.api.Devices(r.t.Context(), "state="+string(devicepool.Ready)) // fleetd may be starting
	return len(ready) == len(r.phones)
}

func (r *rig) idOf(phone *sim.Phone) string {
	return r.listed[slices.IndexFunc(r.listed, func(p devicepool.Phone) bool { return p.Serial == phone.Serial() })].ID
}

func (r *rig) hostOf(phone *sim.Phone) int {
	return slices.IndexFunc(r.hosts, func(h *rigHost) bool { return slices.Contains(h.rack.Phones(), phone) })
}
