package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// hostCaller starts the name of a host as a caller. No user token's name holds a colon.
const hostCaller = "host:"

// Backends tells the caller how to reach Temporal and NATS as a host. An admin may name any host, or
// none to be unconfined. The pass in the answer works for as long as the caller's token does.
func (a *Access) Backends(ctx context.Context, host string, protocol int) (wire.Backends, error) {
	shown := credentialOf(ctx)
	if shown.caller.Role == access.Host {
		host = strings.TrimPrefix(shown.caller.Name, hostCaller)
	} else if err := access.Require(ctx, access.Admin, "run a host"); err != nil {
		return wire.Backends{}, err
	}
	if err := wire.CheckProtocol(protocol); err != nil && host != "" {
		return wire.Backends{}, err
	}
	shared := a.Shared
	if a.Clusters != nil {
		shared = a.Clusters(shared)
	}
	if a.Servers != nil {
		shared.Servers = a.Servers()
	}
	return a.withPass(shared, shown, host), nil
}

// addresses lists this fleetd and then the others, so that a host which starts again finds one that runs.
func (a *Access) addresses() string {
	all := []string{a.Address}
	if a.Servers != nil {
		all = append(all, slices.DeleteFunc(a.Servers(), func(other string) bool { return other == a.Address })...)
	}
	return strings.Join(all, ",")
}

// Confine returns the backends as the host inside fleetd may use them.
func (a *Access) Confine(backends wire.Backends, host string) wire.Backends {
	return a.withPass(backends, credential{id: adminName, secretHash: hashOf(a.AdminToken)}, host)
}

func (a *Access) withPass(backends wire.Backends, holder credential, host string) wire.Backends {
	if backends.Host = host; a.Doors != nil {
		backends.Token = a.pass(holder, host)
	}
	return backends
}

// pass is signed and not stored, so it outlives a restart. A new token under an old name has another secret, and so another pass.
func (a *Access) pass(holder credential, host string) string {
	claim := holder.id + "." + base64.RawURLEncoding.EncodeToString([]byte(host))
	signature := hmac.New(sha256.New, []byte(a.Doors.Key))
	signature.Write(append([]byte(claim+"."), holder.secretHash...))
	return fmt.Sprintf("%s.%x", claim, signature.Sum(nil))
}

// CheckPass is for Doors to consult. It reads the store once for each pass, and not for each call.
func (a *Access) CheckPass(shown string) (access.Pass, bool) {
	if known, ok := a.passes.Load(shown); ok {
		pass := known.(access.Pass)
		if pass.Valid.Err() == nil {
			return pass, true
		}
	}
	parts := strings.Split(shown, ".")
	if len(parts) != 3 {
		return access.Pass{}, false
	}
	host, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return access.Pass{}, false
	}
	valid, leave, err := a.enter(context.Background(), parts[0], func(holder credential) bool {
		return holder.secretHash != nil && hmac.Equal([]byte(a.pass(holder, string(host))), []byte(shown))
	})
	if err != nil {
		return access.Pass{}, false
	}
	pass := access.Pass{Host: string(host), Valid: valid}
	a.passes.Store(shown, pass)
	context.AfterFunc(valid, func() {
		leave()
		a.passes.CompareAndDelete(shown, pass)
	})
	return pass, true
}
