package report

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// markup ends every text of the app in some tests.
const markup = ` "><b id="stray">5 < 6 & more</b>` + "\x1b[31m"

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %.3000s", want, text)
		}
	}
}

func pageOf(dir string, result run.Result) string {
	return read(dir, "cases", slug(result.Name, result.Cell)+".html")
}

func TestAResultsPageHasItsEvidence(t *testing.T) {
	r, dir, source := nightly(2, 1, ""), t.TempDir(), shopping(t, "")
	source.content["log.txt"] = []byte(strings.Repeat("an early line\n", 10_000) + "the last line")
	check(t, Write(t.Context(), source, r, "", dir))
	target := source.artifacts[0].Target
	wantIn(t, pageOf(dir, r.Cases[1]), "Attempt 2", "Experiment 1", "On the last good build", "passed on the last good build", "fleetctl submit suite.yaml",
		fmt.Sprintf(`<rect x="%d" y="%d" width="%d"`, target[0], target[1], target[2]-target[0]), "Basket is empty", "BasketTest#totals",
		`class="added">&#43;tap Log in`, "Last UI tree", "the last line", "This is its end", "FATAL EXCEPTION", "<video",
		"/workflows/"+r.Cases[1].Attempts[0].Task, "/trace/4bf92f")
}

func TestMissingEvidenceIsNamed(t *testing.T) {
	r, dir, source := nightly(2, 1, ""), t.TempDir(), shopping(t, "")
	delete(source.content, "log.txt")
	source.content["step-1.png"] = []byte("half a pict")
	check(t, Write(t.Context(), source, r, dir+"/junit.xml", dir))
	wantIn(t, pageOf(dir, r.Cases[1]), "Missing: log.txt: it has expired", "Missing: step-1.png", "FATAL EXCEPTION")
	wantIn(t, read(dir, indexPage), "Evidence is missing for 2 results")
	wantIn(t, read(dir, "junit.xml"), "log.txt: it has expired", "[[ATTACHMENT|")
}

func TestReportsAreWrittenWithoutAServer(t *testing.T) {
	r, dir, source := nightly(30, 4, ""), t.TempDir(), &evidence{down: errors.New("cannot reach fleetd")}
	check(t, Write(t.Context(), source, r, dir+"/junit.xml", dir))
	wantIn(t, read(dir, indexPage), "the server stopped answering: cannot reach fleetd", "no price")
	wantIn(t, read(dir, "junit.xml"), `failures="5"`)
	if calls := source.calls.Load(); calls > maxUnanswered+concurrency {
		t.Errorf("a server that is gone was asked %d times", calls)
	}

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, Write(interrupted, &evidence{}, r, dir+"/junit.xml", dir))
	wantIn(t, pageOf(dir, r.Cases[4]), "interrupted", "no price")
}

func TestOnlyOurOwnFilesAreRemoved(t *testing.T) {
	dir, source, earlier := t.TempDir(), shopping(t, ""), nightly(3, 1, "")
	check(t, Write(t.Context(), source, earlier, dir+"/junit.xml", dir))
	theirs := []string{"notes.txt", "cases/mine.html", "evidence/" + slug(earlier.Cases[2].Attempts[0].Task) + "/mine.png", "junit-attachments/mine.txt"}
	for _, name := range theirs {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
	}
	check(t, Write(t.Context(), source, nightly(1, 2, ""), dir+"/junit.xml", dir))
	for _, name := range theirs {
		wantIn(t, read(dir, name), "mine")
	}
	if left := must(filepath.Glob(dir + "/cases/*")); len(left) != 3 || len(must(filepath.Glob(dir+"/junit-attachments/task*"))) > 0 {
		t.Errorf("files of the earlier report are left: %v", left)
	}

	check(t, os.WriteFile(filepath.Join(dir, indexPage), []byte("mine"), 0o600))
	err := Write(t.Context(), source, earlier, dir+"/again.xml", dir)
	wantIn(t, fmt.Sprint(err), "not a Phonefleet report", "--report DIR")
	wantIn(t, read(dir, indexPage), "mine")
	wantIn(t, read(dir, "again.xml"), "<testsuites")
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	s, dir := newScript(), t.TempDir()
	s.Cells = []run.Cell{{Name: "a/b"}}
	names := []string{"../up", "Login", "login", "CON", "登录", "注销", "a?b#c%20", strings.Repeat("long", 250)}
	for _, name := range names {
		s.add(0, run.Result{Name: name, Verdict: run.Passed}, nil)
	}
	source := &evidence{content: map[string][]byte{}}
	source.add(task.Artifact{Name: "../page.html", Kind: task.OutputArtifact}, []byte("<b>"))
	check(t, Write(t.Context(), source, s.Run, "", dir))
	pages, outputs := must(filepath.Glob(dir+"/cases/*.html")), must(filepath.Glob(dir+"/evidence/*/*.txt"))
	if len(pages) != len(names) || len(outputs) != len(names) {
		t.Errorf("pages %v, outputs %v", pages, outputs)
	}
	for _, page := range pages {
		if name := filepath.Base(page); strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-.") != "" || len(name) > 70 {
			t.Errorf("a page is called %q", name)
		}
	}
}

func TestABigRunShowsEveryResultAndSaysWhatIsLeftOut(t *testing.T) {
	r, dir, source := nightly(450, 12, ""), t.TempDir(), &evidence{}
	check(t, Write(t.Context(), source, r, "", dir))
	grids := read(dir, indexPage) + read(dir, "grid-2.html")
	linked, bare := strings.Count(grids, `<a class="mark`), strings.Count(grids, `class="mark bare pass"`)
	if linked != len(r.Cases)-r.Counts.Passed+maxPassed || linked+bare != len(r.Cases) {
		t.Errorf("%d marks have a page and %d have none; the counts are %+v", linked, bare, r.Counts)
	}
	wantIn(t, grids, fmt.Sprintf("of %d of the %d passes", maxPassed, r.Counts.Passed), "drawn as one")
	if busiest := source.busiest.Load(); busiest > concurrency {
		t.Errorf("%d requests were made at once", busiest)
	}
}

func TestARareCauseKeepsItsEvidence(t *testing.T) {
	s := newScript()
	s.Cells = []run.Cell{{}}
	for i := range maxTroubled + 2 {
		s.add(0, run.Result{Verdict: run.Failed, Blame: run.Unsettled}, task.Fail(task.CheckFailed, "X", "cause %d", i/(maxTroubled+1)))
	}
	if !slices.Contains(first(troubled(s.Run), maxTroubled), maxTroubled+1) {
		t.Error("the one failure with another cause has no evidence")
	}
}

func TestASingleTaskIsShownOnTheFirstPage(t *testing.T) {
	dir, source := t.TempDir(), shopping(t, "")
	source.task.ID, source.task.Status, source.task.Failure = "task-1", task.Failed, task.Fail(task.StepLimit, "STEPS", "it took too many steps")
	check(t, Write(t.Context(), source, OfTask(source.task), dir+"/junit.xml", dir))
	wantIn(t, read(dir, indexPage), "it took too many steps", `<img src="evidence/`, "<dd>4</dd>")
	wantIn(t, read(dir, "junit.xml"), `name="Sign in and add the mug to the basket"`, `<failure type="STEP_LIMIT"`)
}

func BenchmarkWrite(b *testing.B) {
	for _, cases := range []int{300, 3000, 6000} {
		b.Run(fmt.Sprint(cases*12), func(b *testing.B) {
			r, dir := nightly(cases, 12, ""), b.TempDir()
			b.ReportAllocs()
			for b.Loop() {
				check(b, Write(b.Context(), &evidence{}, r, dir+"/junit.xml", dir))
			}
			b.ReportMetric(float64(len(read(dir, indexPage)))/1e6, "index-MB")
			b.ReportMetric(float64(len(read(dir, "junit.xml")))/1e6, "junit-MB")
		})
	}
}
