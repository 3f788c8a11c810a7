package flow_test

import (
	"context"
	"fmt"
	"log"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/workflows/flow"
)

// firstPhone waits for a phone on an adb server. It stays usable until ctx ends.
func firstPhone(ctx context.Context, server string) adapters.Device {
	found := make(chan adapters.Device, 1)
	go android.New(android.Options{Server: server}).Watch(ctx, func(links []adapters.Link, _ error) {
		if len(links) > 0 && links[0].State == adapters.Online && len(found) == 0 {
			found <- links[0].Device
		}
	})
	return <-found
}

// A flow opens an app and checks, through a custom node, that it came to the front.
func Example() {
	rack, err := sim.Start(sim.Options{Android: 1}) // in place of a real adb server
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = rack.Close() }()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	inFront := flow.Node{Type: "APP_IN_FRONT", Params: []string{"into"}, Run: func(ctx context.Context, step *flow.Step) error {
		screen, err := step.Look(ctx)
		if err != nil {
			return err
		}
		return step.Set(step.Param("into"), screen.Package)
	}}
	result, err := flow.Run(ctx, firstPhone(ctx, rack.ADBServer()), []byte(`{
		"start_node_id": "open",
		"nodes": {
			"open":  {"type": "ACTION_LAUNCH_APP", "params": {"package_name": "${app}"}, "next": "look"},
			"look":  {"type": "APP_IN_FRONT", "params": {"into": "front"}, "next": "check"},
			"check": {"type": "ACTION_ASSERT", "params": {"condition": "front == app"}}
		}
	}`), flow.Options{Platform: adapters.Android, Inputs: map[string]any{"app": "com.example.notes"}, Nodes: []flow.Node{inFront}})

	fmt.Println(result.Passed, result.Verified, result.Variables["front"], err)
	// Output: true true com.example.notes <nil>
}
