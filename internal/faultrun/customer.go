package faultrun

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const pollInterval = 400 * time.Millisecond

// An Outcome is an order and what its customer knows of it.
type Outcome struct {
	Order
	// Task is as the fleet last showed it, and has no ID until it was accepted.
	Task task.Task
	// Problem is the error of the latest call, if that failed.
	Problem error
	// Stopped says that it was cancelled or terminated on purpose.
	Stopped bool
	// ApprovedAt is when the first approval was sent.
	ApprovedAt time.Time
}

// A Customer submits orders, approves their payments and waits for them, through any outage.
type Customer struct {
	// Before, unless it is nil, is called with each order's index, and the order waits for it.
	Before func(order int)

	api func() *client.Client

	mu       sync.Mutex
	outcomes []Outcome
}

// NewCustomer takes a function that is asked for a client before each call, so that it can choose among several fleetd.
func NewCustomer(api func() *client.Client, orders []Order) *Customer {
	c := &Customer{api: api}
	for _, order := range orders {
		c.outcomes = append(c.outcomes, Outcome{Order: order})
	}
	return c
}

// Run keeps that many orders open at a time, until all have ended or ctx does.
func (c *Customer) Run(ctx context.Context, atOnce int) {
	var following sync.WaitGroup
	defer following.Wait()
	slots := make(chan struct{}, atOnce)
	for i := range c.Outcomes() {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		if c.Before != nil {
			c.Before(i)
		}
		following.Go(func() {
			for !c.visit(ctx, i) && clock.Pause(ctx, pollInterval) { //nolint:revive // The condition does the work.
			}
			<-slots
		})
	}
}

// visit takes one order a step further, and reports whether it has ended.
func (c *Customer) visit(ctx context.Context, i int) bool {
	var now task.Task
	var err error
	switch before := c.change(i, func(*Outcome) {}); {
	case before.Task.ID == "":
		now, err = c.api().Submit(ctx, before.Spec(), before.Name)
	case before.Task.Question != nil && before.Payment == Approved && before.Problem == nil:
		if before.ApprovedAt.IsZero() {
			c.change(i, func(o *Outcome) { o.ApprovedAt = time.Now() })
		}
		now, err = c.api().Answer(ctx, before.Task.ID, wire.Answer{Question: before.Task.Question.ID, Approve: true})
	default:
		now, err = c.api().Task(ctx, before.Task.ID)
	}
	return c.change(i, func(o *Outcome) {
		if o.Problem = err; err == nil {
			o.Task = now
		}
	}).Task.Status.Final()
}

func (c *Customer) change(i int, change func(*Outcome)) Outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.outcomes[i])
	return c.outcomes[i]
}

// Outcomes returns every order as it stands.
func (c *Customer) Outcomes() []Outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.outcomes)
}

// Progress counts the orders that have ended, and those that have yet to get a phone.
func (c *Customer) Progress() (ended, waiting int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.outcomes {
		if status := c.outcomes[i].Task.Status; status.Final() {
			ended++
		} else if status == "" || status == task.Queued {
			waiting++
		}
	}
	return ended, waiting
}

// GiveUp marks the latest running task as Stopped, and returns it for the caller to stop. An empty phone stands for any.
func (c *Customer) GiveUp(phone string) (_ task.Task, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, o := range slices.Backward(c.outcomes) {
		if o.Task.Status == task.Running && !o.Stopped && (phone == "" || o.Task.Device == phone) {
			c.outcomes[i].Stopped = true
			return o.Task, true
		}
	}
	return task.Task{}, false
}
