// Package faultrun holds the parts of a fault run: tasks that sign their names on
// a phone, a customer that submits them, a link that can fail, and the judge of
// what the phones recorded. Only tests use it. docs/faults.md has the method.
package faultrun

import (
	"fmt"
	"math/rand/v2"
	"regexp"

	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Payment says whether an order taps Pay, and on whose word.
type Payment string

// The kinds of Payment.
const (
	NoPayment Payment = ""
	Allowed   Payment = "allowed"  // when it was submitted
	Approved  Payment = "approved" // by the customer, when asked
)

// An Order is a task that restarts the shop, types marks that hold its name, and may then buy a mug.
// So a phone's record says, with no help from the fleet, which task did what.
type Order struct {
	Name    string // "t" and a number
	Flow    bool   // or else a goal
	Payment Payment
}

// Orders returns the same orders for the same seed. Half are flows, and half pay.
func Orders(seed uint64, count int) []Order {
	random := rand.New(rand.NewPCG(seed, 0))
	payments := []Payment{NoPayment, NoPayment, Allowed, Approved}
	orders := make([]Order, count)
	for i := range orders {
		orders[i] = Order{Name: fmt.Sprint("t", i+1), Flow: random.IntN(2) == 0, Payment: payments[random.IntN(len(payments))]}
	}
	return orders
}

var markPattern = regexp.MustCompile(`^(t\d+)[a-z]$`)

// marks are what the order types, each in one action.
func (o Order) marks() (marks []string) {
	count := 1
	switch {
	case o.Flow && o.Payment == NoPayment:
		count = 8
	case o.Flow: // a flow goes on after a mark that got no answer, and its payment must still bear a name
		count = 3
	}
	for i := range count {
		marks = append(marks, o.Name+string(rune('a'+i)))
	}
	return marks
}

// Spec is the order's task.
func (o Order) Spec() task.Spec {
	spec := task.Spec{
		Name: o.Name, App: map[string]string{"android": apps.ShopID, "harmonyos": apps.HarmonyShopID},
		Fixture: task.Fixture{Reset: task.ResetRestart},
	}
	if o.Payment == Allowed {
		spec.Allow = []task.Risk{task.Money}
	}
	if o.Flow {
		spec.Flow, spec.Inputs = &task.Flow{Source: o.flow()}, map[string]task.InputValue{"name": {Value: o.Name}}
		// On HarmonyOS the first Back only puts the keyboard away.
		spec.PlatformInputs = map[string]map[string]task.InputValue{"android": {"done": {Value: "enter"}}, "harmonyos": {"done": {Value: "back"}}}
		return spec
	}
	if spec.Goal = fmt.Sprintf("Tap Search and type %q", o.marks()[0]); o.Payment != NoPayment {
		spec.Goal += ", go back, add the red mug to the basket, open Basket and tap Pay"
		spec.Expect = []task.Check{{Text: "Order placed"}}
	}
	return spec
}

func (o Order) flow() string {
	tap := func(target string) string {
		return fmt.Sprintf(`ACTION_CLICK {"target": %q, "timeout_ms": 5000, "require": "click_success", "on_error": "stop"}`, target)
	}
	nodes := []string{tap("id:search_button")}
	for _, mark := range o.marks() {
		nodes = append(nodes, fmt.Sprintf(`ACTION_INPUT_TEXT {"text": "${name}%s", "mode": "shell"}`, mark[len(o.Name):]))
	}
	if o.Payment == NoPayment {
		return flowtest.Chain(append(nodes, `ACTION_ASSERT_SCREEN {"text": "No results"}`)...)
	}
	return flowtest.Chain(append(nodes, `ACTION_GLOBAL_KEY {"key": "${done}"}`, `ACTION_GLOBAL_KEY {"key": "back"}`,
		tap("Blue mug"), tap("id:add_to_basket"), tap("id:basket"), tap("id:pay"), `ACTION_ASSERT_SCREEN {"text": "Order placed"}`)...)
}

// SignIn readies phones for orders.
func SignIn(phones []*sim.Phone) error {
	for _, phone := range phones {
		data, err := apps.DataByApp(phone.Handset().Spec(), handset.Data{Account: "qa"})
		if err == nil {
			err = phone.Handset().Load(nil, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
