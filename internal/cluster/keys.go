package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/wire"
)

const keysKey = "keys"

// Keys are what all fleetd of a fleet must have in common.
type Keys struct {
	SecretsKey, AdminToken string
	// Pin is that of the CA that tokens carry, if there is one.
	Pin         string
	NamespaceID string
}

type fingerprints struct {
	Format     int    `json:"format"`
	SecretsKey string `json:"secrets_key"`
	AdminToken string `json:"admin_token"`
	Pin        string `json:"pin"`
	Namespace  string `json:"namespace"`
}

func fingerprint(key string) string {
	sum := sha256.Sum256([]byte("phonefleet fingerprint " + key))
	return hex.EncodeToString(sum[:])
}

func (k Keys) fingerprints() fingerprints {
	return fingerprints{Format: 1, SecretsKey: fingerprint(k.SecretsKey), AdminToken: fingerprint(k.AdminToken), Pin: k.Pin, Namespace: k.NamespaceID}
}

func (k Keys) record() []byte {
	data, _ := json.Marshal(k.fingerprints()) // it holds only strings
	return data
}

// check refuses keys that are not the fleet's. The first fleetd's become the fleet's.
func (k Keys) check(ctx context.Context, bucket jetstream.KeyValue) error {
	entry, err := bucket.Get(ctx, keysKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		_, err = bucket.Create(ctx, keysKey, k.record())
		return err
	} else if err != nil {
		return err
	}
	var fleets fingerprints
	if err := json.Unmarshal(entry.Value(), &fleets); err != nil {
		return fmt.Errorf("the record of the fleet's keys is unreadable: %w", err)
	}
	const replace = "or to change the fleet's, stop every fleetd and start one with --replace-keys"
	var differing []string
	own := k.fingerprints()
	if own.SecretsKey != fleets.SecretsKey {
		differing = append(differing, "secrets.key")
	}
	if own.AdminToken != fleets.AdminToken {
		differing = append(differing, "admin.token")
	}
	if own.Pin != fleets.Pin {
		differing = append(differing, "the CA (ca.pem and ca.key, tls_ca, or whether TLS is on)")
	}
	switch {
	case fleets.Format > own.Format:
		return wire.Invalid("the fleet on this NATS was written by a newer Phonefleet; upgrade this fleetd")
	case len(differing) > 0:
		return wire.Invalid("this fleetd differs from the fleet on this NATS in %s; copy the files of a fleetd that belongs to it into the data directory, %s",
			strings.Join(differing, ", "), replace)
	case own.Namespace != fleets.Namespace:
		return wire.Invalid("the fleet on this NATS keeps its workflows in another Temporal namespace, or in one that has since been made anew; "+
			"check temporal_address and temporal_namespace, %s, which cancels the open tasks", replace)
	default:
		return nil
	}
}
