package buildcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/phonefleet/phonefleet/internal/task"
)

type server struct {
	mu      sync.Mutex
	files   map[string]string
	fetches int
}

func (s *server) add(content string) task.Package {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	s.files[digest] = content
	return task.Package{Files: []task.File{{Name: "app.apk", SHA256: digest}}}
}

func (s *server) fetch(_ context.Context, digest, path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetches++
	return os.WriteFile(path, []byte(s.files[digest]), 0o600)
}

func TestFilesAreFetchedOnceCheckedAndEvicted(t *testing.T) {
	s := &server{files: map[string]string{}}
	cache := &Cache{Dir: t.TempDir(), MaxBytes: 8, Fetch: s.fetch}
	first, second := s.add("first"), s.add("second")
	use := func(app task.Package, fetches int) (path string, release func()) {
		t.Helper()
		paths, release, err := cache.Get(t.Context(), app)
		if err != nil {
			t.Fatal(err)
		}
		if content, _ := os.ReadFile(paths[0]); string(content) != s.files[app.Files[0].SHA256] || s.fetches != fetches {
			t.Fatalf("got %q after %d fetches, want %d", content, s.fetches, fetches)
		}
		return paths[0], release
	}
	var phones sync.WaitGroup
	for range 20 {
		phones.Go(func() {
			if _, release, err := cache.Get(t.Context(), first); err == nil {
				release()
			}
		})
	}
	phones.Wait()
	cache = &Cache{Dir: cache.Dir, MaxBytes: 8, Fetch: s.fetch} // the host restarts
	path, release := use(first, 1)
	release()

	if err := os.WriteFile(path, []byte("fir5t"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, release = use(first, 2)
	_, releaseSecond := use(second, 3)
	releaseSecond()
	if _, err := os.Stat(path); err != nil {
		t.Errorf("a file in use was removed: %v", err)
	}
	release()
	if left, _ := os.ReadDir(cache.Dir); len(left) != 1 {
		t.Errorf("%d files are left, and one fits", len(left))
	}

	damaged := s.add("third")
	s.files[damaged.Files[0].SHA256] = "thir"
	if _, _, err := cache.Get(t.Context(), damaged); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v for a file that was cut short", err)
	}
}
