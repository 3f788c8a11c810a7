package service

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func asRole(t *testing.T, role access.Role) context.Context {
	return access.With(t.Context(), access.Caller{Name: "tester", Role: role})
}

func newAccess(t *testing.T) *Access {
	opened, err := store.Open(t.Context(), natstest.Start(t)())
	if err != nil {
		t.Fatal(err)
	}
	return &Access{Store: opened}
}

func issueToken(t *testing.T, a *Access, name string, expiresIn time.Duration) string {
	t.Helper()
	issued, err := a.CreateToken(asRole(t, access.Admin), wire.TokenRequest{Name: name, Role: access.Viewer, ExpiresIn: task.Duration(expiresIn)})
	if err != nil {
		t.Fatal(err)
	}
	return issued.Value
}

func TestOnlyATokensPresentStringIsAdmitted(t *testing.T) {
	a := newAccess(t)
	old := issueToken(t, a, "ann@example.com", 0)
	if _, err := a.RevokeToken(asRole(t, access.Admin), "Ann@Example.com"); err != nil {
		t.Fatal(err)
	}
	present, other := issueToken(t, a, "ann@example.com", 0), issueToken(t, a, "bob", 0)
	secretAt := strings.LastIndex(present, "_") + 1
	for shown, want := range map[string]string{
		present: "ann@example.com", present + ".sha256-0a1b": "ann@example.com", other: "bob",
		"": "", old: "", present + "a": "", present[:len(present)-1]: "", present[:secretAt]: "", other[:secretAt] + present[secretAt:]: "",
	} {
		got := ""
		err := a.Admit(t.Context(), shown, func(ctx context.Context) { got = access.From(ctx).Name })
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q was admitted as %q (%v), want %q", shown, got, err, want)
		}
	}
}

func TestExpiryEndsARequestUnderWay(t *testing.T) {
	a := newAccess(t)
	err := a.Admit(t.Context(), issueToken(t, a, "brief", time.Second), func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
			t.Error("the request outlived its token")
		}
	})
	if err != nil && !strings.Contains(err.Error(), "expired") { // a stalled machine may come too late
		t.Error(err)
	}
}

func TestOneNameGoesToOneToken(t *testing.T) {
	a := newAccess(t)
	var created atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, err := a.CreateToken(asRole(t, access.Admin), wire.TokenRequest{Name: "ci", Role: access.Viewer}); err == nil {
				created.Add(1)
			} else if !strings.Contains(err.Error(), "is active") {
				t.Error(err)
			}
		})
	}
	if all.Wait(); created.Load() != 1 {
		t.Errorf("%d tokens were issued under one name", created.Load())
	}
}

func TestAuditReadsNewestFirstInPages(t *testing.T) {
	a, ctx := newAccess(t), asRole(t, access.Admin)
	want := func(filter wire.AuditFilter, actions string) []wire.AuditEntry {
		t.Helper()
		entries, err := a.Audit(ctx, filter)
		got := ""
		for _, entry := range entries {
			got += entry.Action
		}
		if printed, _ := json.Marshal(entries); err != nil || got != actions || entries == nil {
			t.Fatalf("%+v gave %s (%v), want the actions %q", filter, printed, err, actions)
		}
		return entries
	}
	want(wire.AuditFilter{}, "")
	for _, action := range strings.Split("abcde", "") {
		a.Record(ctx, wire.AuditEntry{Action: action, Outcome: wire.AuditDone})
	}
	page := want(wire.AuditFilter{Limit: 2}, "ed")
	want(wire.AuditFilter{Before: page[1].Seq}, "cba")
	want(wire.AuditFilter{Since: page[1].Time}, "ed")
	want(wire.AuditFilter{Before: 1}, "")
}

func TestASubmitterAnswersAndDeniesButDoesNotApprove(t *testing.T) {
	for kind, mayGrant := range map[task.QuestionType]bool{
		task.TextQuestion: true, task.SelectOption: true, task.Approval: false, task.Handoff: false, "a later type": false,
	} {
		question, granted := task.Question{Type: kind}, task.Reply{Granted: true}
		if err := mayReply(asRole(t, access.Submitter), question, granted); (err == nil) != mayGrant {
			t.Errorf("a submitter granting %s got %v", kind, err)
		}
		if mayReply(asRole(t, access.Submitter), question, task.Reply{}) != nil || mayReply(asRole(t, access.Approver), question, granted) != nil {
			t.Errorf("a denial or an approver was refused for %s", kind)
		}
	}
}

func TestOnlyAnAdminRunsASelftest(t *testing.T) {
	spec := task.Spec{Selftest: &task.Selftest{}}
	if mayRun(asRole(t, access.Approver), spec) == nil || mayRun(asRole(t, access.Admin), spec) != nil {
		t.Error("a self-test is not the admin's alone")
	}
}
