package adb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A Request is an HTTP request to a server on the phone.
type Request struct {
	Path         string
	name         program
	method, json string
}

// Get builds a request. Its name appears in traces and errors; its path does not.
func Get(name program, path string) Request {
	return Request{name: name, method: http.MethodGet, Path: path}
}

// Post is like Get, with a body.
func Post(name program, path, json string) Request {
	return Request{name: name, method: http.MethodPost, Path: path, json: json}
}

// Name returns the request's name.
func (r Request) Name() string { return string(r.name) }

// HTTP sends a request at most once, on an adb stream of its own, so no port
// is forwarded. The result's Stdout is the body. ErrRefused means that nothing listens.
func (t *Transport) HTTP(ctx context.Context, port int, request Request) (status int, result Result, err error) {
	message, err := http.NewRequestWithContext(ctx, request.method, fmt.Sprintf("http://127.0.0.1:%d%s", port, request.Path), strings.NewReader(request.json))
	if err != nil {
		return 0, Result{}, err
	}
	message.Header.Set("Content-Type", "application/json")
	message.Close = true
	command := Cmd(request.name, request.method, request.Path)
	if request.json != "" {
		command.args = append(command.args, request.json)
	}
	result, err = t.run(ctx, "http", command, func(ctx context.Context) (Result, error) {
		opened := false
		result, err := t.exchange(ctx, fmt.Sprintf("tcp:%d", port), func(stream io.ReadWriter) (result Result, err error) {
			opened = true
			if err = message.Write(stream); err == nil {
				status, result.Stdout, err = readResponse(stream)
			}
			return result, err
		})
		// Opening a port, unlike opening a shell, does nothing by itself.
		result.Sent = opened
		return result, err
	})
	return status, result, err
}

var errNotHTTP = errors.New("the server on the phone gave no whole reply")

func readResponse(stream io.Reader) (status int, body []byte, err error) {
	limited := &io.LimitedReader{R: stream, N: maxOutput}
	response, err := http.ReadResponse(bufio.NewReader(limited), nil)
	if err == nil {
		body, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	switch {
	case limited.N == 0:
		return 0, nil, ErrTooLarge
	case err != nil:
		// The cause is left out, as it may quote what was typed.
		return 0, nil, errNotHTTP
	}
	return response.StatusCode, body, nil
}
