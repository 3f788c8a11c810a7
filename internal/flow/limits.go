package flow

import (
	"fmt"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Fits reports whether a variable could hold this many bytes, and halts the run if not. It is for asking before they are made.
func (v *Visit) Fits(bytes int) bool {
	if bytes > MaxVariableBytes {
		v.Halt(v.tooLarge("the result would hold more than %d MiB", MaxVariableBytes>>20))
	}
	return bytes <= MaxVariableBytes
}

func (v *Visit) checkLimits() error {
	variables, total, count := v.machine.State.Variables, v.machine.bytes, len(v.machine.State.Variables)
	for name, value := range v.written {
		size := value.size()
		if old, exists := variables[name]; exists {
			total -= old.size()
		} else if !value.IsNull() {
			count++
		}
		if total += size; size > MaxVariableBytes {
			return v.tooLarge("the variable %.80q would hold more than %d MiB", name, MaxVariableBytes>>20)
		}
	}
	if l := &v.machine.State.Ledger; len(l.Failures)+len(l.Misses)+len(l.Unread) > MaxUnhandled {
		return v.tooLarge("a run may leave %d failures and misses unhandled", MaxUnhandled)
	}
	if total > MaxStateBytes || count > MaxVariables {
		return v.tooLarge("a run may hold %d variables, of %d MiB together", MaxVariables, MaxStateBytes>>20)
	}
	return nil
}

func (v *Visit) tooLarge(format string, args ...any) error {
	return task.Fail(task.UnsupportedTask, "FLOW_LIMIT", "%s: %s. Have the flow do less", describe(v.path.Place, v.Node), fmt.Sprintf(format, args...))
}
