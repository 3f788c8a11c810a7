package model

import (
	"net/http"
	"testing"
)

func TestSelfHostedServersSayTooLongInTheirOwnWords(t *testing.T) {
	for _, body := range []string{
		`{"error": {"code": 400, "type": "exceed_context_size_error"}}`,
		`{"error": {"code": 400, "message": "This model's maximum context length is 4096 tokens"}}`,
	} {
		if got := refusal(http.StatusBadRequest, []byte(body), true); got.reason != requestTooLarge || got.retry != smaller {
			t.Errorf("%s is read as %+v", body, got)
		}
	}
}
