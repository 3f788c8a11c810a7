package server

import "context"

// whileLeading runs work in the background until the Server closes, which waits for it.
//
// Of several fleetd, only the elected one has a Server: the others forward their
// requests to it. So a loop or a cache that lives as long as the Server is the
// fleet's only one. A process may lead more than once, with a new Server each time.
func (s *Server) whileLeading(work func(ctx context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	s.loops = append(s.loops, func() {
		stop()
		<-done
	})
}
