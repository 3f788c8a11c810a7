package main

import (
	"context"
	"errors"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

var errNoPhone = errors.New("the fleet has no phone; start fleethost or `fleetd dev` beside one")

// takesWork reports whether a phone can take a task, now or after its present one.
func takesWork(phone devicepool.Phone) bool {
	return phone.State == devicepool.Ready || phone.State == devicepool.Leased || phone.State == devicepool.Preparing
}

// submitOn gives one phone the task, with the files of its platform, and returns the task's id.
func (s session) submitOn(ctx context.Context, phone devicepool.Phone, spec task.Spec) (string, error) {
	spec.On, spec.Device, spec.Install = nil, phone.ID, spec.InstallOn(string(phone.Platform))
	// An interrupt now would leave a task running whose id nobody knows.
	accepted, err := s.fleet.Submit(context.WithoutCancel(ctx), spec, "")
	return accepted.ID, err
}

// await returns a task that was just submitted once it has ended, and prints none of its steps.
func (s session) await(ctx context.Context, id string) (task.Task, error) {
	watch := client.Watch{Client: s.fleet, ID: id, Accepted: true, OnUpdate: func(wire.Update) {}, OnOutage: func(err error) { s.out.Note("%v", err) }}
	return watch.Wait(ctx)
}
