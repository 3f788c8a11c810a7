package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/phonefleet/phonefleet/internal/report/view"
)

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := files.ReadFile("static/" + name)
	if name == "phonefleet.css" {
		content = []byte(view.Stylesheet)
	} else if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", tagOf(content))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

func tagOf(content []byte) string { return fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)) }
