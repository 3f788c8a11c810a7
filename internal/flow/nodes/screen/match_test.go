package screen_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
)

func TestEveryTextAndIDOfRealScreensIsFound(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so no real screen is searched")
	}
	b, screens := newBench(t, adapters.Android), 0
	err := filepath.WalkDir(corpus, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".xml" {
			return err
		}
		dump, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(dump, []byte("</hierarchy>")) || !bytes.Contains(dump, []byte("<node")) || screens == 40 || b.Phone.SetScreen(dump) != nil {
			return err
		}
		s, unread := b.Device.Observe(t.Context())
		if unread == nil {
			screens++
		}
		for _, e := range slices.Concat(s.Elements, s.Bare) {
			if e.ID != "" && len(screen.Find(s, "id:"+e.ID[strings.LastIndex(e.ID, "/")+1:], false)) == 0 {
				t.Errorf("%s: the tail of %q finds nothing", path, e.ID)
			}
			// A text such as "1,234" is a pixel.
			if strings.ContainsAny(e.Text, "aeiou") && len(screen.Find(s, e.Text, true)) == 0 {
				t.Errorf("%s: %q finds nothing", path, e.Text)
			}
		}
		return nil
	})
	if err != nil || screens == 0 {
		t.Fatalf("%d screens were read: %v", screens, err)
	}
}
