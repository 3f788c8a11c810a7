// Package refusal holds wire.Refusal, for packages that must not depend on all that wire does.
package refusal

// An Error is a request that the server will not serve. Detail names the
// cause and the remedy. As JSON it is an RFC 9457 problem.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }
