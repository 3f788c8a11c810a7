// Package redact takes secrets out of what is read back from a phone.
package redact

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"image"
	"image/draw"
	_ "image/jpeg" // HarmonyOS
	"image/png"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Redactor knows some secrets. The zero value knows none.
type Redactor struct {
	replacer *strings.Replacer
	salt     []byte
}

// The masks of what is not one of the task's own secrets, whole. Neither can pass for proof that one was typed.
const (
	earlierMask = "‹an earlier secret›"
	partMask    = "‹part of a secret›"
)

// minPart is below the length of the pieces in which drivers type, and above that of most words on a screen.
const minPart = 12

// New returns a Redactor for a task's own secrets, given by input, and for those that earlier tasks may have left.
func New(own map[string]string, earlier []string, salt []byte) Redactor {
	masks := map[string]string{}
	for _, value := range slices.AppendSeq(slices.Clone(earlier), maps.Values(own)) {
		for end := range value { // typing may stop halfway
			if end >= minPart {
				masks[value[:end]] = partMask
			}
		}
	}
	add := func(value, mask string) {
		// A screen's reader trims text and joins its lines, and a label may be in capitals.
		for _, form := range []string{value, strings.Join(strings.Fields(value), " "), strings.ToUpper(value), strings.ToLower(value)} {
			masks[form] = mask
		}
	}
	for _, value := range earlier {
		add(value, earlierMask)
	}
	for _, input := range slices.Sorted(maps.Keys(own)) {
		add(own[input], task.SecretMask(input))
	}
	if delete(masks, ""); len(masks) == 0 {
		return Redactor{}
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(masks), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, masks[value]) // longest first, or one secret would leave the tail of another
	}
	return Redactor{replacer: strings.NewReplacer(pairs...), salt: salt}
}

// Active reports whether there is anything to take out.
func (r Redactor) Active() bool { return r.replacer != nil }

// Text masks the secrets in a text.
func (r Redactor) Text(text string) string {
	if !r.Active() {
		return text
	}
	return r.replacer.Replace(text)
}

func (r Redactor) element(e adapters.Element) adapters.Element {
	e.Label, e.Text, e.Description, e.Hint = r.Text(e.Label), r.Text(e.Text), r.Text(e.Description), r.Text(e.Hint)
	return e
}

// Screen masks the secrets in a screen.
func (r Redactor) Screen(screen adapters.Screen) adapters.Screen {
	if !r.Active() {
		return screen
	}
	shown := screen.Elements
	screen.Elements = make([]adapters.Element, len(shown))
	for i, e := range shown {
		screen.Elements[i] = r.element(e)
	}
	if !slices.Equal(shown, screen.Elements) {
		keyed := hmac.New(sha256.New, r.salt)
		keyed.Write([]byte(screen.Fingerprint))
		screen.Fingerprint = hex.EncodeToString(keyed.Sum(nil)[:16])
	}
	// These are in neither the fingerprint nor the picture.
	for i, e := range shown {
		screen.Elements[i].Class = r.Text(e.Class)
	}
	screen.Bare = slices.Clone(screen.Bare)
	for i, e := range screen.Bare {
		screen.Bare[i].ID, screen.Bare[i].Class = r.Text(e.ID), r.Text(e.Class)
	}
	return screen
}

// Image keeps only the parts of a picture that the unmasked screen shows to be free of secrets. It returns a PNG.
func (r Redactor) Image(encoded []byte, screen adapters.Screen) ([]byte, error) {
	source, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	picture := image.NewRGBA(source.Bounds())
	blank := func(area image.Rectangle) { draw.Draw(picture, area, image.Black, image.Point{}, draw.Src) }
	keep := func(area image.Rectangle) { draw.Draw(picture, area, source, area.Min, draw.Src) }
	// What lies behind a dialog or a small window still shows, and is in no dump.
	if blank(picture.Rect); screen.Dialog == "" {
		keep(area(screen.Bounds))
	}
	for _, e := range screen.Elements {
		if screen.Dialog != "" && e.Label != "" && area(e.Bounds).Dy() < picture.Rect.Dy()/4 {
			keep(area(e.Bounds))
		}
	}
	for _, e := range screen.Elements {
		if r.element(e) != e || e.Password { // a password field shows its last character for a moment
			blank(area(e.Bounds))
		}
		if r.element(e) != e && e.Focused { // the keyboard is in no dump either, and suggests the word that was typed
			blank(image.Rect(0, picture.Rect.Dy()/2, picture.Rect.Dx(), picture.Rect.Dy()))
		}
	}
	var blanked bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&blanked, picture)
	return blanked.Bytes(), err
}

func area(r adapters.Rect) image.Rectangle { return image.Rect(r.Left, r.Top, r.Right, r.Bottom) }
