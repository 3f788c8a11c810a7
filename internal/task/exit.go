package task

// The exit codes of every command. A run carries its own, for whoever waits for it.
const (
	ExitOK           = 0
	ExitFailed       = 1
	ExitUsage        = 2
	ExitPersonNeeded = 3
	ExitStepLimit    = 4
	ExitFleet        = 5
	ExitCancelled    = 6
	ExitInterrupted  = 130
)
