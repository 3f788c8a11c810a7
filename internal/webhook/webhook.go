// Package webhook tells another service of questions, ended runs, missed schedules and lost phones.
// It signs as the Standard Webhooks specification says.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Hook is one receiver.
type Hook struct {
	url string
	key []byte
}

// New returns nil if the URL is empty. A secret that starts with whsec_ is base64, as receivers' libraries expect.
func New(url, secret string) (*Hook, error) {
	if url == "" {
		return nil, nil
	}
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	if !prefixed {
		return &Hook{url: url, key: []byte(secret)}, nil
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, errors.New("webhook_secret starts with whsec_ and is not base64 after it; copy it again")
	}
	return &Hook{url: url, key: key}, nil
}

var client = http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post makes one attempt. The id lets the receiver drop a repeat.
func post[T any](ctx context.Context, h *Hook, id string, message T) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	// Dots separate the signed parts, so the id may have none.
	id, now := strings.ReplaceAll(id, ".", "_"), strconv.FormatInt(time.Now().Unix(), 10)
	signature := hmac.New(sha256.New, h.key)
	signature.Write([]byte(id + "." + now + "." + string(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook did not answer: %w", errors.Unwrap(err)) // without the URL, which may hold a token
	}
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
