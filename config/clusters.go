package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

func (c *Config) tidyClusters() {
	for _, path := range []*string{
		&c.TemporalCA, &c.TemporalCert, &c.TemporalKey, &c.TemporalAPIKeyFile, &c.NATSCA, &c.NATSCert, &c.NATSKey, &c.NATSCredentials, &c.HostNATSCredentials, &c.KeysDir,
	} {
		*path = expandHome(*path)
	}
	for _, word := range []*string{&c.TemporalAddress, &c.HostTemporalAddress, &c.TemporalNamespace, &c.TemporalUIURL, &c.PeerAddress} {
		*word = strings.TrimRight(strings.TrimSpace(*word), "/")
	}
	for _, list := range []*[]string{&c.NATSURL, &c.HostNATSURL} {
		*list = commaList(strings.Join(*list, ","))
	}
}

func (c Config) validClusters() error {
	for _, at := range [][2]string{{"temporal_address", c.TemporalAddress}, {"host_temporal_address", c.HostTemporalAddress}, {"peer_address", c.PeerAddress}} {
		if _, err := splitAddress(at[0], at[1]); err != nil && at[1] != "" {
			return err
		}
	}
	switch {
	case c.TemporalAddress == "" && (c.TemporalTLS || c.TemporalNamespace != Defaults().TemporalNamespace ||
		cmp.Or(c.TemporalCA, c.TemporalCert, c.TemporalAPIKeyFile, c.TemporalUIURL, c.HostTemporalAddress) != ""):
		return errors.New("a setting is for an external Temporal, and temporal_address is empty; give the cluster's HOST:PORT")
	case len(c.NATSURL) == 0 && (len(c.HostNATSURL) > 0 || c.NATSReplicas != 0 || cmp.Or(c.NATSCA, c.NATSCert, c.NATSCredentials, c.HostNATSCredentials) != ""):
		return errors.New("a setting is for an external NATS, and nats_url is empty; give the URLs of the cluster's nodes")
	case len(c.NATSURL) > 0 && c.TemporalAddress == "":
		return errors.New("an external NATS needs an external Temporal too; give temporal_address")
	case (c.TemporalCert == "") != (c.TemporalKey == ""):
		return errors.New("temporal_cert and temporal_key go together; give both")
	case (c.NATSCert == "") != (c.NATSKey == ""):
		return errors.New("nats_cert and nats_key go together; give both")
	case !slices.Contains([]int{0, 1, 3, 5}, c.NATSReplicas):
		return fmt.Errorf("nats_replicas is %d; give 1, 3 or 5, or leave it out for 3 on a cluster", c.NATSReplicas)
	case c.LeaderLease < time.Second || c.LeaderLease > time.Minute:
		return fmt.Errorf("leader_lease is %s; give a duration with a unit, from 1s to 1m", c.LeaderLease)
	}
	return cmp.Or(required("temporal_namespace", c.TemporalNamespace), webURL("temporal_ui_url", c.TemporalUIURL))
}
