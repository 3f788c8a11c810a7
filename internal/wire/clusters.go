package wire

// A Cluster is a Temporal or a NATS outside fleetd, and all that a client needs to get in.
type Cluster struct {
	Addresses []string `json:"addresses" doc:"Each as HOST:PORT."`
	Namespace string   `json:"namespace,omitempty"`
	TLS       bool     `json:"tls,omitempty"`
	CA        string   `json:"ca,omitempty" doc:"PEM, as are the certificate and its key."`
	Cert      string   `json:"cert,omitempty"`
	Key       string   `json:"key,omitempty"`
	Login     string   `json:"login,omitempty" doc:"Temporal's API key. For NATS a .creds file, an NKey seed, USER:PASSWORD or a token."`
	// Identity names this process to the cluster.
	Identity string `json:"-"`
}

// NoLeader is the header of a 503 from a fleetd that works, but cannot reach the one that leads.
const NoLeader = "Fleet-No-Leader"
