package handset

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// androidManifest is <manifest package="id"/> in the binary XML of a real .apk.
func androidManifest(id string) []byte {
	const none = 0xffffffff
	words := func(values ...int64) (data []byte) {
		for _, value := range values {
			data = binary.LittleEndian.AppendUint32(data, uint32(value)) //nolint:gosec // all fit
		}
		return data
	}
	chunk := func(kind, headerSize int64, rest ...[]byte) []byte {
		body := slices.Concat(rest...)
		return append(words(headerSize<<16|kind, int64(8+len(body))), body...)
	}
	var offsets, texts []byte
	for _, text := range []string{"manifest", "package", id} {
		offsets = append(offsets, words(int64(len(texts)))...)
		units := utf16.Encode([]rune(text))
		texts, _ = binary.Append(texts, binary.LittleEndian, slices.Concat([]uint16{uint16(len(units))}, units, []uint16{0})) //nolint:gosec // a name is short
	}
	texts = append(texts, make([]byte, len(texts)%4)...)
	return chunk(0x0003, 8,
		chunk(0x0001, 28, words(3, 0, 0, int64(28+len(offsets)), 0), offsets, texts),
		chunk(0x0102, 16, words(1, none, none, 0, 20<<16|20, 1, 0), words(none, 1, 2, 3<<24|8, 2)),
		chunk(0x0103, 16, words(1, none, none, 0)))
}
