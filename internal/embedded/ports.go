package embedded

import (
	"errors"
	"math/rand/v2"
	"net"
)

// freePorts finds ports for servers that cannot be handed a listener. It looks
// below the ranges from which kernels give out ports, because an outgoing
// connection could take one of those before the server binds it.
func freePorts(count int) ([]int, error) {
	const lowest, span, tries = 12_000, 20_000, 1000
	var ports []int
	for range tries {
		port := lowest + rand.IntN(span)
		listener, err := net.Listen("tcp", address(port))
		if err != nil {
			continue
		}
		defer func() { _ = listener.Close() }() // held until the end, so that no port comes twice
		if ports = append(ports, port); len(ports) == count {
			return ports, nil
		}
	}
	return nil, errors.New("found no free ports on 127.0.0.1; check that the loopback interface is up")
}
