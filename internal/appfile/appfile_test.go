package appfile

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

var shop = handset.Package{ID: "com.example.shop"}.File()

func TestFilesNameTheirApp(t *testing.T) {
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"Shop.APK": {shop, "com.example.shop"}, "shop.hap": {shop, "com.example.shop"},
		"text.apk": {[]byte("no archive"), ""}, "option.hap": {handset.Package{ID: "-k x.y"}.File(), ""},
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, c.content, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := ID(path); got != c.want {
			t.Errorf("ID(%s) = %q, want %q", name, got, c.want)
		}
	}
}

func FuzzDamagedManifest(f *testing.F) {
	archive, _ := zip.NewReader(bytes.NewReader(shop), int64(len(shop)))
	file, _ := archive.Open("AndroidManifest.xml")
	manifest, _ := io.ReadAll(file)
	for end := 0; end <= len(manifest); end += 7 {
		f.Add(manifest[:end])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if name := packageName(data); len(name) > 1024 {
			t.Errorf("got a name of %d bytes", len(name))
		}
	})
}
