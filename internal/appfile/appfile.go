// Package appfile reads which app an .apk, .hap or .hsp file belongs to.
package appfile

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf16"
)

const maxManifestBytes = 8 << 20

var validID = regexp.MustCompile(`^[A-Za-z]\w{0,63}(\.\w{1,63}){1,15}$`)

// ID returns the package or bundle name, or nothing if the file does not tell. Whether it installs is for the phone to say.
func ID(path string) string {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return ""
	}
	defer func() { _ = archive.Close() }()
	var id string
	if strings.EqualFold(filepath.Ext(path), ".apk") {
		id = packageName(read(archive, "AndroidManifest.xml"))
	} else {
		id = cmp.Or(bundleName(read(archive, "module.json")), bundleName(read(archive, "config.json")))
	}
	if !validID.MatchString(id) {
		return ""
	}
	return id
}

func read(archive *zip.ReadCloser, name string) []byte {
	file, err := archive.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxManifestBytes)) // the name comes early
	return data
}

func bundleName(manifest []byte) string {
	var module struct {
		App struct {
			BundleName string `json:"bundleName"`
		} `json:"app"`
	}
	_ = json.Unmarshal(manifest, &module)
	return module.App.BundleName
}

// A chunk is a part of Android's binary XML. Reading past its end gives zeros.
type chunk []byte

const (
	stringPoolChunk   = 0x0001
	startElementChunk = 0x0102
	utf8Flag          = 0x100
)

func (c chunk) from(at int) chunk { return c[min(max(at, 0), len(c)):] }

func (c chunk) number(at, size int) int {
	var word [4]byte
	copy(word[:size], c.from(at))
	return int(binary.LittleEndian.Uint32(word[:]))
}

// text returns one of a pool's strings. It garbles one that is too long to be a name.
func (c chunk) text(index int) string {
	if index >= c.number(8, 4) {
		return ""
	}
	entry := c.from(c.number(20, 4) + c.number(c.number(2, 2)+4*index, 4))
	if c.number(16, 4)&utf8Flag != 0 {
		text := entry.from(2)
		return string(text[:min(entry.number(1, 1), len(text))])
	}
	units := make([]uint16, entry.number(0, 1))
	for i := range units {
		units[i] = uint16(entry.number(2+2*i, 2)) //nolint:gosec // two bytes were read
	}
	return string(utf16.Decode(units))
}

// packageName returns the attribute `package` of the first element.
func packageName(manifest chunk) string {
	var pool chunk
	for rest := manifest.from(8); rest.number(4, 4) >= 8; rest = rest.from(rest.number(4, 4)) {
		switch rest.number(0, 2) {
		case stringPoolChunk:
			pool = rest
		case startElementChunk:
			element := rest.from(rest.number(2, 2))
			for i := range element.number(12, 2) {
				attribute := element.from(element.number(8, 2) + i*element.number(10, 2))
				if pool.text(attribute.number(4, 4)) == "package" {
					return cmp.Or(pool.text(attribute.number(8, 4)), pool.text(attribute.number(16, 4)))
				}
			}
			return ""
		}
	}
	return ""
}
