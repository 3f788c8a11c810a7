package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// reportTimes stands in for ns/op, which would count the waits between the measurements.
func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
	b.ReportMetric(times[len(times)-1].Seconds(), "worst-s")
	b.ReportMetric(0, "ns/op")
}

// keepBusy keeps every phone at work until the benchmark ends.
func (r *rig) keepBusy() *faultrun.Customer {
	customer := faultrun.NewCustomer(func() *client.Client { return r.api }, faultrun.Orders(1, 20_000))
	ctx, stop := context.WithCancel(r.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		customer.Run(ctx, len(r.phones)*5/4)
	}()
	r.t.Cleanup(func() {
		stop()
		<-done
	})
	return customer
}

// inputsAfter waits until each phone has recorded an input after a time, and returns how long each took.
func inputsAfter(t testing.TB, phones []*sim.Phone, since time.Time) (took []time.Duration) {
	for _, phone := range phones {
		eventually(t, "an input to "+phone.Serial(), func() bool {
			record := phone.Record()
			at := slices.IndexFunc(record, func(input sim.Input) bool { return input.At.After(since) })
			if at >= 0 {
				took = append(took, record[at].At.Sub(since))
			}
			return at >= 0
		})
	}
	return took
}

// BenchmarkCancel times from the call until the phone is ready again. Goals and flows take turns, and are caught at different points.
func BenchmarkCancel(b *testing.B) {
	for _, latency := range []string{"fast", "stock"} {
		b.Run(latency, func(b *testing.B) {
			r := startRig(b, latency, []int{1})
			var times []time.Duration
			for b.Loop() {
				order := faultrun.Order{Name: fmt.Sprint("t", len(times)), Flow: len(times)%2 == 0, Payment: faultrun.Approved}
				submitted := time.Now()
				id := r.order(order)
				inputsAfter(b, r.phones, submitted)
				time.Sleep(time.Duration(len(times)%10) * map[string]time.Duration{"fast": 130 * time.Millisecond, "stock": 730 * time.Millisecond}[latency])
				began := time.Now()
				must(r.api.Cancel(b.Context(), id))(b)
				r.awaitPhone(r.phones[0].Serial(), devicepool.Ready)
				times = append(times, time.Since(began))
				r.end(id, 6)
			}
			reportTimes(b, times)
		})
	}
}

// BenchmarkRestart kills fleetd under 50 busy phones, and times from its next exec until each phone gets an input again.
func BenchmarkRestart(b *testing.B) {
	for _, outage := range []time.Duration{time.Second, 30 * time.Second} {
		b.Run(fmt.Sprint("down-", outage), func(b *testing.B) {
			r := startRig(b, "fast", []int{17, 17, 16})
			r.keepBusy()
			var times []time.Duration
			for b.Loop() {
				inputsAfter(b, r.phones, time.Now().Add(10*time.Second))
				r.server.crash()
				time.Sleep(outage)
				began := time.Now()
				r.server.process = r.server.again()
				times = append(times, inputsAfter(b, r.phones, began)...)
			}
			reportTimes(b, times)
		})
	}
}

// BenchmarkDeadHost kills a host with 16 tasks in hand, and times until each has reached a phone of another.
func BenchmarkDeadHost(b *testing.B) {
	var times []time.Duration
	for b.Loop() {
		r := startRig(b, "fast", []int{16, 16})
		var ids []string
		var typing []<-chan struct{}
		spares := r.hosts[1].rack.Phones()
		for _, phone := range spares {
			phone.Unplug()
			r.awaitPhone(r.idOf(phone), devicepool.Offline)
		}
		for _, phone := range r.hosts[0].rack.Phones() {
			reached, release := phone.HoldReply(handset.KindText, "")
			b.Cleanup(release)
			typing = append(typing, reached)
		}
		for i := range typing {
			ids = append(ids, r.order(faultrun.Order{Name: fmt.Sprint("t", i), Flow: true}))
		}
		for _, reached := range typing {
			await(b, "a task to type", reached)
		}
		began := time.Now()
		r.hosts[0].crash()
		for _, phone := range spares {
			phone.Plug()
		}
		times = append(times, inputsAfter(b, spares, began)...)
		for _, id := range ids {
			if ended := r.end(id, 0); ended.Attempt != 2 {
				b.Errorf("%s ended in attempt %d", id, ended.Attempt)
			}
		}
		r.hosts[1].crash()
		r.server.crash()
	}
	reportTimes(b, times)
}

// BenchmarkHostSoak keeps one host's 50 phones busy, for a minute in each iteration. It reports the
// host's peak resident memory, and the means of the second minute and of the last.
func BenchmarkHostSoak(b *testing.B) {
	r := startRig(b, "fast", []int{50})
	customer := r.keepBusy()
	var means []float64
	for b.Loop() {
		sum := 0.0
		for range 60 {
			time.Sleep(time.Second)
			sum += r.hosts[0].megabytes("VmRSS")
		}
		means = append(means, sum/60)
	}
	b.Logf("MB in each minute: %.0f", means)
	b.ReportMetric(r.hosts[0].megabytes("VmHWM"), "peak-MB")
	b.ReportMetric(means[min(1, len(means)-1)], "early-MB")
	b.ReportMetric(means[len(means)-1], "late-MB")
	b.ReportMetric(float64(len(slices.DeleteFunc(customer.Outcomes(), func(o faultrun.Outcome) bool { return o.Task.Status != task.Succeeded }))), "tasks")
	b.ReportMetric(0, "ns/op")
}

// megabytes reads one of the sizes in Linux's status of the process.
func (p *process) megabytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	if err != nil {
		p.t.Fatal("needs Linux and a live process: ", err)
	}
	return must(strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64))(p.t) * 1024 / 1e6
}
