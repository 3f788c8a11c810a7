package api

import "net/http"

type body[T any] struct{ Body T }

type nameRequest struct {
	Name string `path:"name"`
}

type named[T any] struct {
	Name string `path:"name"`
	Body T
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

// reply turns what the service returned into a response.
func reply[T any](value T, err error) (*body[T], error) {
	if err != nil {
		return nil, problem(err)
	}
	return &body[T]{Body: value}, nil
}

// done answers a request that returns nothing.
func done(err error) (*struct{}, error) {
	if err != nil {
		return nil, problem(err)
	}
	return &struct{}{}, nil
}

type submitResponse[T any] struct {
	Status int
	Body   T
}

// submitted answers 201, or 200 to a repeat of an idempotency key.
func submitted[T any](accepted T, created bool, err error) (*submitResponse[T], error) {
	if err != nil {
		return nil, problem(err)
	}
	if created {
		return &submitResponse[T]{Status: http.StatusCreated, Body: accepted}, nil
	}
	return &submitResponse[T]{Status: http.StatusOK, Body: accepted}, nil
}

type fileResponse struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func file(content []byte, err error) (*fileResponse, error) {
	if err != nil {
		return nil, problem(err)
	}
	return &fileResponse{ContentType: http.DetectContentType(content), Body: content}, nil
}
