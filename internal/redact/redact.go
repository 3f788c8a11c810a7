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
	masks    map[string]string // by value
	replacer *strings.Replacer
	salt     []byte
}

// With returns a Redactor that also knows these values, given by input.
func (r Redactor) With(values map[string]string, salt []byte) Redactor {
	if len(values) == 0 {
		return r
	}
	masks := map[string]string{}
	maps.Copy(masks, r.masks)
	for _, input := range slices.Sorted(maps.Keys(values)) {
		value := values[input]
		// A screen's reader trims text and joins its lines, and a label may be in capitals.
		for _, form := range []string{value, strings.Join(strings.Fields(value), " "), strings.ToUpper(value), strings.ToLower(value)} {
			if form != "" {
				masks[form] = task.SecretMask(input)
			}
		}
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(masks), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, masks[value]) // longest first, or one secret would leave the tail of another
	}
	return Redactor{masks: masks, replacer: strings.NewReplacer(pairs...), salt: salt}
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
	return screen
}

// Image blacks out wherever one of the unmasked screens shows a secret. It returns a PNG, or the image as it is.
func (r Redactor) Image(encoded []byte, screens ...adapters.Screen) ([]byte, error) {
	var shown []adapters.Element
	for _, screen := range screens {
		for _, e := range screen.Elements {
			// A password field shows its last character for a moment.
			if r.element(e) != e || e.Password {
				shown = append(shown, e)
			}
		}
	}
	if shown == nil {
		return encoded, nil
	}
	source, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	picture := image.NewRGBA(source.Bounds())
	draw.Draw(picture, picture.Rect, source, source.Bounds().Min, draw.Src)
	for _, e := range shown {
		draw.Draw(picture, image.Rect(e.Bounds.Left, e.Bounds.Top, e.Bounds.Right, e.Bounds.Bottom), image.Black, image.Point{}, draw.Src)
		if e.Focused && !e.Password { // the keyboard is in no dump, and suggests the word that was typed
			draw.Draw(picture, image.Rect(0, picture.Rect.Dy()/2, picture.Rect.Dx(), picture.Rect.Dy()), image.Black, image.Point{}, draw.Src)
		}
	}
	var blanked bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&blanked, picture)
	return blanked.Bytes(), err
}
