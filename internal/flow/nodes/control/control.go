// Package control holds the nodes that steer a flow.
package control

import "github.com/phonefleet/phonefleet/internal/flow"

const category = "Control"

// Types describes them.
var Types = []flow.Type{simpleSwitch, advancedSwitch, tryCatch, loop, retry, assert, fork, join, delay, waitUntilTime, callFlow, runGoal}
