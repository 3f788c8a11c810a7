// Package calls holds the nodes for calls and text messages.
package calls

import "github.com/phonefleet/phonefleet/internal/flow"

const category = "Calls and SMS"

// Types describes them.
var Types = []flow.Type{callPhone, callDirect, callState, waitCallEnd, waitCallAnswer, simInfo, callLog, readSMS}
