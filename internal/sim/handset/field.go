package handset

import "slices"

const maxFieldRunes = 10_000

// textField is an editor.
type textField struct {
	text        []rune
	cursor      int
	allSelected bool
	// unheard counts the runes at the end that the app has not been told of.
	unheard int
}

func (f *textField) insert(text string) {
	if f.allSelected {
		*f = textField{}
	}
	runes := []rune(text)
	runes = runes[:min(len(runes), maxFieldRunes-len(f.text))]
	f.text = slices.Insert(f.text, f.cursor, runes...)
	f.cursor += len(runes)
	f.unheard = 0
}

func (f *textField) replace(text string) {
	*f = textField{}
	f.insert(text)
}

func (f *textField) press(key Key) {
	switch key {
	case KeySelectAll:
		f.allSelected = true
	case KeyDelete:
		f.remove(f.cursor - 1)
	case KeyForwardDelete:
		f.remove(f.cursor)
	case KeyLeft:
		f.moveTo(f.cursor - 1)
	case KeyRight:
		f.moveTo(f.cursor + 1)
	case KeyLineStart:
		f.moveTo(0)
	case KeyLineEnd:
		f.moveTo(len(f.text))
	case KeySpace:
		f.insert(" ")
	default:
	}
}

func (f *textField) remove(at int) {
	switch {
	case f.allSelected:
		*f = textField{}
	case at >= 0 && at < len(f.text):
		f.text = slices.Delete(f.text, at, at+1)
		f.cursor, f.unheard = at, 0
	}
}

func (f *textField) moveTo(at int) {
	f.cursor = max(0, min(at, len(f.text)))
	f.allSelected = false
}
