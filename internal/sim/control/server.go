// Package control is the HTTP port through which a test in any language reads
// simulated phones and stages their faults. It has no credentials, so it serves
// loopback only and refuses web pages.
package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	requestTime    = 30 * time.Second
)

// Server is a control port.
type Server struct {
	socket  net.Listener
	http    *http.Server
	serving sync.WaitGroup
}

// Listen opens a port at a loopback address. Requests wait until Serve.
func Listen(address string) (*Server, error) {
	if !isLoopback(address) {
		return nil, fmt.Errorf("%q is not a loopback address", address)
	}
	socket, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	return &Server{socket: socket, http: &http.Server{MaxHeaderBytes: maxHeaderBytes, ReadTimeout: requestTime, WriteTimeout: requestTime}}, nil
}

// Address is the port's HOST:PORT.
func (s *Server) Address() string { return s.socket.Addr().String() }

// Serve starts answering for a rack, and returns. Call it once.
func (s *Server) Serve(rack Rack) {
	s.http.Handler = refuseWebPages(routes(rack))
	s.serving.Go(func() { _ = s.http.Serve(s.socket) }) // Only Close ends it.
}

// Close ends every connection.
func (s *Server) Close() error {
	err := s.http.Close()
	s.serving.Wait()
	// The socket is still open if Serve was never called.
	if closeErr := s.socket.Close(); !errors.Is(closeErr, net.ErrClosed) {
		err = errors.Join(err, closeErr)
	}
	return err
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	return host == "localhost" || ip.IsLoopback()
}

// refuseWebPages covers reads too, since a record holds typed passwords. The
// check of Host stops a page whose own name has been pointed at loopback.
func refuseWebPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := r.Header.Get("Sec-Fetch-Site")
		if !isLoopback(r.Host) || r.Header.Get("Origin") != "" || site != "" && site != "none" {
			fail(w, refusal{http.StatusForbidden, "the control port answers only programs on this machine, at a loopback address"})
			return
		}
		next.ServeHTTP(w, r)
	})
}
