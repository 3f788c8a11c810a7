package flow

// Fits reports whether a variable could hold this many bytes, and halts the run if not. It is for asking before they are made.
func (v *Visit) Fits(bytes int) bool {
	if bytes > MaxVariableBytes {
		v.Halt(v.tooLarge("the result would hold more than %d MiB", MaxVariableBytes>>20))
	}
	return bytes <= MaxVariableBytes
}
