package flow

import (
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A secret's handle also stands for it in whatever is read back, and any screen, file or server can spell one.
// So a handle is revealed only if it came from the secret input itself, through nodes that only compute.

var handleStart, _, _ = strings.Cut(task.SecretMask("\x00"), "\x00")

// Defused returns a text in which nothing passes for a secret's handle.
func Defused(text string) string { return strings.ReplaceAll(text, handleStart, "‹masked:") }

func (v Value) holdsHandle() bool {
	return strings.Contains(v.Str, handleStart) || slices.ContainsFunc(v.Items, Value.holdsHandle) ||
		slices.ContainsFunc(v.Fields, func(f Field) bool { return f.Value.holdsHandle() })
}

// vetted returns a variable as the node may see it.
func (v *Visit) vetted(name string) Value {
	switch value := v.machine.State.Variables[name]; {
	case v.machine.State.Secret[name]:
		v.readSecret = true
		return value
	case !value.holdsHandle():
		return value
	case v.Type.Reveals:
		v.Warn("%.80s mentions a secret but is not made from the secret input alone, so the secret stayed masked. If you mean to use it, name the input in this node", name)
		return value.mapTexts(Defused)
	default:
		v.tookIn = true
		return value
	}
}

// passesSecret reports whether a value that the pass wrote may be revealed.
func (v *Visit) passesSecret(name string, value Value) bool {
	isMessage := name == v.Type.Error || strings.HasPrefix(name, "last_error")
	return v.readSecret && !v.tookIn && !v.foreign && !isMessage && value.holdsHandle()
}

// WarnIfMasked is for a node that hands its parameters on, and cannot reveal a secret in them.
func (v *Visit) WarnIfMasked() {
	if v.readSecret && !v.Type.Reveals {
		v.Warn("it got a secret's handle and not its value, which only typing, unlocking and HTTP can use")
	}
}

// Give sets a variable before the run begins. Its handles may be revealed, as a secret input's are.
func (s *State) Give(name, text string) {
	if s.store(name, String(text)); s.Variables[name].holdsHandle() {
		put(&s.Secret, name, true)
	}
}
