package eval

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestRealDumpsYieldTheirTexts(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set")
	}
	hasText := regexp.MustCompile(` text="[^"]|"text": ?"[^"]`)
	for glob, textsOf := range map[string]func(string) []string{"android/ui/*.xml": androidTexts, "harmonyos/layouts/*.json": harmonyTexts} {
		paths, _ := filepath.Glob(filepath.Join(corpus, glob))
		if len(paths) == 0 {
			t.Errorf("the corpus has no %s", glob)
		}
		for _, path := range paths {
			dump, err := os.ReadFile(path)
			if err != nil || hasText.Match(dump) && textsOf(string(dump)) == nil {
				t.Errorf("%s gave no text: %v", path, err)
			}
		}
	}
}
