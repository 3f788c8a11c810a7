package access

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/refusal"
)

func TestARoleCoversItselfAndTheWeakerOnes(t *testing.T) {
	weakestFirst := []Role{Viewer, Submitter, Approver, Admin}
	for i, role := range weakestFirst {
		for j, needed := range weakestFirst {
			if got := role.Covers(needed); got != (i >= j) {
				t.Errorf("%s.Covers(%s) = %t", role, needed, got)
			}
		}
		for _, unknown := range []Role{"", "root"} {
			if unknown.Covers(role) || role.Covers(unknown) || unknown.Covers(unknown) {
				t.Errorf("the unknown role %q counts beside %s", unknown, role)
			}
		}
	}
}

func TestRequireNamesCauseAndRemedy(t *testing.T) {
	if Require(t.Context(), Viewer, "look") == nil {
		t.Error("a context without a caller has rights")
	}
	ctx := With(t.Context(), Caller{Name: "ci", Role: Submitter})
	if err := Require(ctx, Submitter, "submit"); err != nil {
		t.Error(err)
	}
	refused, ok := errors.AsType[*refusal.Error](Require(ctx, Approver, "approve a payment"))
	if !ok || refused.Status != http.StatusForbidden {
		t.Fatalf("got %v, want a refusal with status 403", refused)
	}
	for _, word := range []string{`"ci"`, "submitter", "approve a payment", "--role approver"} {
		if !strings.Contains(refused.Detail, word) {
			t.Errorf("%q is missing from: %s", word, refused.Detail)
		}
	}
}
