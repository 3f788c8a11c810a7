package report

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// node is any element, so that the tests do not share the writer's idea of the format.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

func (n node) attr(name string) string {
	for _, a := range n.Attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (n node) all(name string) (found []node) {
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
		found = append(found, child.all(name)...)
	}
	return found
}

func junit(t *testing.T, source Source, r run.Run, path string) (root node) {
	t.Helper()
	check(t, Write(t.Context(), source, r, path, ""))
	check(t, xml.Unmarshal([]byte(read(path)), &root))
	for _, level := range append(root.all("testsuite"), root) {
		for attr, element := range map[string]string{"tests": "testcase", "failures": "failure", "errors": "error"} {
			if want := fmt.Sprint(len(level.all(element))); level.attr(attr) != want {
				t.Errorf("%s has %s=%q, and %s such children", level.attr("name"), attr, level.attr(attr), want)
			}
		}
	}
	return root
}

func TestJUnitIsRedExactlyWhereAResultGates(t *testing.T) {
	unmet, crash := task.Fail(task.CheckFailed, "X", "unmet"), task.Fail(task.AppCrashed, "X", "crash")
	lost := task.Fail(task.DeviceUnavailable, "X", "lost")
	for name, c := range map[string]struct {
		result   run.Result
		attempts []*task.Failure
		want     string
	}{
		"passed":               {run.Result{Verdict: run.Passed}, []*task.Failure{nil}, ""},
		"passed after a fault": {run.Result{Verdict: run.Passed}, []*task.Failure{lost, nil}, ""},
		"flaky":                {run.Result{Verdict: run.Flaky}, []*task.Failure{unmet, lost, unmet, nil}, "flakyFailure:CHECK_FAILED flakyFailure:CHECK_FAILED"},
		"repaired":             {run.Result{Verdict: run.Flaky}, []*task.Failure{nil}, "flakyFailure:REPAIRED"},
		"flaky that gates":     {run.Result{Verdict: run.Flaky, Gates: true}, []*task.Failure{crash, nil}, "failure:APP_CRASHED"},
		"failed":               {run.Result{Verdict: run.Failed, Gates: true}, []*task.Failure{crash, unmet, lost}, "failure:APP_CRASHED rerunFailure:CHECK_FAILED"},
		"known failure":        {run.Result{Verdict: run.Failed, KnownFailure: "SHOP-412"}, []*task.Failure{unmet}, "skipped:"},
		"fleet error":          {run.Result{Verdict: run.FleetError, Gates: true}, []*task.Failure{lost}, "error:DEVICE_UNAVAILABLE"},
		"not run":              {run.Result{Verdict: run.NotRun, Gates: true}, nil, "error:not_run"},
	} {
		s := newScript()
		s.Cells, c.result.Name, c.result.Reason = []run.Cell{{Name: "harmony-5.0"}}, name, "the reason"
		s.add(0, c.result, c.attempts...)
		root := junit(t, &evidence{}, s.Run, filepath.Join(t.TempDir(), "junit.xml"))
		cases := root.all("testcase")
		if len(cases) != 1 || cases[0].attr("classname") != "nightly.harmony-5_0" || root.Children[0].attr("timestamp") != "2026-03-02T02:00:07" {
			t.Fatalf("%s: %+v", name, root)
		}
		var got []string
		for _, child := range cases[0].Children {
			kind := child.XMLName.Local
			if kind != "system-out" {
				got = append(got, kind+":"+child.attr("type"))
			}
			if (kind == "failure" || kind == "error") && !strings.HasPrefix(child.Text, "the reason") {
				t.Errorf("%s: the body, which is all that GitLab shows, is %q", name, child.Text)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestJUnitOfARunThatDidNotSucceedIsNeverGreen(t *testing.T) {
	cancelled := nightly(1, 2, "")
	cancelled.Status, cancelled.ExitCode = task.Cancelled, 6
	for _, r := range []run.Run{{}, cancelled} {
		if root := junit(t, &evidence{}, r, filepath.Join(t.TempDir(), "junit.xml")); root.attr("errors") != "1" {
			t.Errorf("a run that is %q has %s errors", r.Status, root.attr("errors"))
		}
	}
}

func TestJUnitKeepsTextAndDropsControlBytes(t *testing.T) {
	r := nightly(7, 2, " \x1b[1;31m<b>红]]>\x1b[0m\x00\x07\xff\uffff&")
	r.Cases[1].Cell, r.Cases[1].Name = r.Cases[0].Cell, r.Cases[0].Name+"\x01"
	root := junit(t, &evidence{}, r, filepath.Join(t.TempDir(), "junit.xml"))
	failure := root.all("failure")[0]
	if want := "no price <b>红]]>\ufffd&"; !strings.HasSuffix(failure.attr("message"), want) || !strings.Contains(failure.Text, want+"\n") {
		t.Errorf("got %+v, want %q in it", failure, want)
	}
	if cases := root.all("testcase"); cases[0].attr("name") == cases[1].attr("name") {
		t.Errorf("two cases are both called %q", cases[0].attr("name"))
	}
}

func TestAttachmentsResolveFromTheWorkspace(t *testing.T) {
	source := shopping(t, "")
	for _, variable := range []string{"CI_PROJECT_DIR", "WORKSPACE", "NO_CI_SERVER"} {
		t.Run(variable, func(t *testing.T) {
			workspace := t.TempDir()
			t.Setenv(variable, workspace)
			check(t, os.Mkdir(filepath.Join(workspace, "app"), 0o700))
			if t.Chdir(filepath.Join(workspace, "app")); variable == "NO_CI_SERVER" {
				workspace += "/app"
			}
			out := junit(t, source, nightly(2, 1, ""), "out/junit.xml").all("system-out")[0].Text
			markers := regexp.MustCompile(`(?m)^\[\[ATTACHMENT\|([^/].*)\]\]$`).FindAllStringSubmatch(out, -1)
			if len(markers) != 5 {
				t.Fatalf("system-out is %q", out)
			}
			for i, want := range []string{"last.png", "tree.json", "log.txt", "crash.txt", "video.mp4"} {
				if read(workspace, markers[i][1]) != string(source.content[want]) {
					t.Errorf("attachment %d is not %s", i+1, want)
				}
			}
		})
	}
}

func TestAReaderOfAnotherMakerAgrees(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.CommandContext(t.Context(), python, "-c", "import junitparser").Run() != nil {
		t.Skip("python3-junitparser is not installed; .ci/run installs it")
	}
	const count = `import sys, collections, junitparser
kinds = [type(c.result[0]).__name__ if c.result else "Passed" for suite in junitparser.JUnitXml.fromfile(sys.argv[1]) for c in suite]
print(*(kinds.count(kind) for kind in ("Passed", "Failure", "Skipped", "Error")))`
	r, path := nightly(9, 12, markup), filepath.Join(t.TempDir(), "junit.xml")
	check(t, Write(t.Context(), &evidence{}, r, path, ""))
	got, err := exec.CommandContext(t.Context(), python, "-c", count, path).CombinedOutput()
	c := r.Counts
	if want := fmt.Sprintln(c.Passed+c.Flaky, c.Failed-c.KnownFailures, c.KnownFailures, c.FleetError+c.NotRun); err != nil || string(got) != want {
		t.Errorf("junitparser counts %s(%v), want %s", got, err, want)
	}
}
