package service

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func TestOfSeveralFaultsTheFirstByNameIsTold(t *testing.T) {
	vault, err := secrets.NewVault(newAccess(t).Store, "key")
	if err != nil {
		t.Fatal(err)
	}
	s, ctx := &Service{Vault: vault}, t.Context()
	fields := map[string]string{"a": "A", "b": "B", "c": "C"}
	inputs := map[string]task.InputValue{"a": {Secret: "A"}, "b": {Secret: "B"}, "c": {Secret: "C"}}
	for range 100 {
		_, opening := vault.Open(ctx, inputs)
		_, adding := s.checkItem(ctx, "pool", wire.NewItem{Fields: fields, Secrets: fields})
		for _, err := range []error{opening, adding, s.checkSecrets(ctx, task.Spec{Inputs: inputs}, newFindings())} {
			if err == nil || !strings.Contains(err.Error(), `"a"`) {
				t.Fatalf("got %v, want the fault of a", err)
			}
		}
	}
}
