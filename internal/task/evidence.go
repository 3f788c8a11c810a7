package task

import (
	"cmp"
	"path"
	"regexp"
	"slices"
)

// The kinds of Artifact.
const (
	ScreenshotArtifact = "screenshot"
	TreeArtifact       = "tree"
	LogArtifact        = "log"
	CrashArtifact      = "crash"
	VideoArtifact      = "video"
	OutputArtifact     = "output"
)

// EveryStep is the value of Fixture.Screenshots that pictures each step.
const EveryStep = "steps"

var artifactName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,60}\.[a-z0-9]{1,8}$`)

// IsArtifactName reports whether a name is of the form that is safe in a path and in a key.
func IsArtifactName(name string) bool { return artifactName.MatchString(name) }

var contentTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".mp4": "video/mp4", ".json": "application/json", ".txt": "text/plain; charset=utf-8",
}

// ContentType is never one that a browser runs.
func (a Artifact) ContentType() string {
	return cmp.Or(contentTypes[path.Ext(a.Name)], "application/octet-stream")
}

// Likeliest returns the few moves that an event keeps of a decision: the chosen one, and then by probability.
func Likeliest(considered []Consideration) []Consideration {
	const kept = 5
	rank := func(c Consideration) float64 {
		if c.Chosen {
			return 2 // above any probability
		}
		return c.Probability
	}
	sorted := slices.SortedStableFunc(slices.Values(considered), func(a, b Consideration) int { return cmp.Compare(rank(b), rank(a)) })
	return sorted[:min(len(sorted), kept)]
}
