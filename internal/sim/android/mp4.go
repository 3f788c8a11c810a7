package android

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

// A recording is one grey H.264 frame of 16 by 16 pixels, shown for as long as
// the recording ran. The frame is a single macroblock of raw samples.
const (
	frameSide      = 16
	ticksPerSecond = 1000
	// fixedOne is 1 in the 16.16 format.
	fixedOne      = 1 << 16
	boxHeaderSize = 8
)

var (
	sequenceParameters = []byte{0x67, 0x42, 0x00, 0x0a, 0xfb, 0x88}
	pictureParameters  = []byte{0x68, 0xce, 0x38, 0x80}
	frame              = slices.Concat([]byte{0x65, 0x88, 0x84, 0x08, 0x68}, bytes.Repeat([]byte{0x80}, frameSide*frameSide*3/2), []byte{0x80})
	sample             = append(words(len(frame)), frame...)
	fileType           = box("ftyp", []byte("mp42"), words(0), []byte("isommp42"))
)

func words(values ...int) []byte {
	var out []byte
	for _, value := range values {
		out = binary.BigEndian.AppendUint32(out, uint32(value))
	}
	return out
}

func box(kind string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(words(boxHeaderSize+len(body)), []byte(kind), body)
}

// movieData is the start of an MP4 file, which cannot be played without movieIndex after it.
func movieData() []byte { return slices.Concat(fileType, box("mdat", sample)) }

func movieIndex(length time.Duration) []byte {
	ticks := max(1, int(length.Milliseconds()))
	identity := words(fixedOne, 0, 0, 0, fixedOne, 0, 0, 0, 1<<30)
	decoder := box("avcC", []byte{1}, sequenceParameters[1:4],
		[]byte{0xff, 0xe1, 0, byte(len(sequenceParameters))}, sequenceParameters,
		[]byte{1, 0, byte(len(pictureParameters))}, pictureParameters)
	description := box("avc1", words(0, 1, 0, 0, 0, 0, frameSide<<16|frameSide, 72*fixedOne, 72*fixedOne, 0),
		[]byte{0, 1}, make([]byte, 32), []byte{0, 24, 0xff, 0xff}, decoder)
	samples := box("stbl",
		box("stsd", words(0, 1), description),
		box("stts", words(0, 1, 1, ticks)),
		box("stsc", words(0, 1, 1, 1, 1)),
		box("stsz", words(0, len(sample), 1)),
		box("stco", words(0, 1, len(fileType)+boxHeaderSize)))
	media := box("mdia",
		box("mdhd", words(0, 0, 0, ticksPerSecond, ticks, 0x55c4<<16)),
		box("hdlr", words(0, 0), []byte("vide"), words(0, 0, 0), []byte("VideoHandle\x00")),
		box("minf", box("vmhd", words(1, 0, 0)), box("dinf", box("dref", words(0, 1), box("url ", words(1)))), samples))
	return box("moov",
		box("mvhd", words(0, 0, 0, ticksPerSecond, ticks, fixedOne, 1<<24, 0, 0), identity, words(0, 0, 0, 0, 0, 0, 2)),
		box("trak", box("tkhd", words(3, 0, 0, 1, 0, ticks, 0, 0, 0, 0), identity, words(frameSide*fixedOne, frameSide*fixedOne)), media))
}
