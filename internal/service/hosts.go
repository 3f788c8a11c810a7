package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/gateway"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxInvitationLife = 30 * 24 * time.Hour

var hostName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,99}$`)

func checkHostName(name string) error {
	if !hostName.MatchString(name) || tokenString.MatchString(name) {
		return wire.Invalid("a host's name has up to 100 letters, digits and . _ -, and starts with a letter or digit; write it like rack-1")
	}
	return nil
}

// memberID ignores letter case, so that no host can pass for another in a list.
func memberID(name string) string { return store.TokenID(strings.ToLower(name)) }

// Invite makes a string with which one host can join.
func (a *Access) Invite(ctx context.Context, asked wire.InvitationRequest) (wire.Invitation, error) {
	if err := access.Require(ctx, access.Admin, "invite a host"); err != nil {
		return wire.Invitation{}, err
	}
	name, life := strings.TrimSpace(asked.Name), cmp.Or(time.Duration(asked.ExpiresIn), time.Hour)
	if err := checkHostName(name); err != nil && name != "" {
		return wire.Invitation{}, err
	}
	if life < 0 || life > maxInvitationLife {
		return wire.Invitation{}, wire.Invalid("a join string lasts up to 30 days; give a time such as 12h")
	}
	id, secret, expires := store.TokenID(rand.Text()), strings.ToLower(rand.Text()), time.Now().UTC().Add(life)
	access.Note(ctx, cmp.Or(name, "any name"))
	_, err := a.Store.ChangeInvitation(ctx, id, func(stored *store.Invitation) error {
		*stored = store.Invitation{SecretHash: hashOf(secret), ExpiresAt: expires, For: name}
		return nil
	})
	value := wire.InvitationPrefix + id + "_" + secret + "." + base64.RawURLEncoding.EncodeToString([]byte(a.addresses()))
	return wire.Invitation{Value: pki.Pin(value, a.Pin), Server: a.Address, Name: name, ExpiresAt: expires}, err
}

// Join uses up the caller's join string. The host that did so may ask again, and gets the same answer.
func (a *Access) Join(ctx context.Context, asked wire.JoinRequest) (wire.Joined, error) {
	id, invited := strings.CutPrefix(credentialOf(ctx).id, wire.InvitationPrefix)
	if !invited {
		return wire.Joined{}, wire.Invalid("only a join string can join; %s", joinAgain)
	}
	if err := wire.CheckProtocol(asked.Protocol); err != nil {
		return wire.Joined{}, err
	}
	used := func(by store.Member) error {
		return unauthorized("the join string was used by %s at %s, and works once; %s", by.Name, by.JoinedAt.Format(time.RFC3339), joinAgain)
	}
	invitation, err := a.Store.ChangeInvitation(ctx, id, func(stored *store.Invitation) error {
		if stored.UsedBy.Name == "" {
			stored.UsedBy = store.Member{Name: cmp.Or(stored.For, asked.Name), SecretHash: hashOf(asked.Secret), JoinedAt: time.Now().UTC()}
			// Checked before the string is used up, so that it can be tried again under another name.
			holder, err := a.Store.Member(ctx, memberID(stored.UsedBy.Name))
			if errors.Is(err, store.ErrNotFound) {
				err = nil
			}
			return cmp.Or(checkHostName(stored.UsedBy.Name), err, a.checkFree(*stored, holder))
		}
		if !bytes.Equal(stored.UsedBy.SecretHash, hashOf(asked.Secret)) {
			return used(stored.UsedBy)
		}
		return nil
	})
	if err != nil {
		return wire.Joined{}, err
	}
	joining, replaces := invitation.UsedBy, false
	access.Note(ctx, joining.Name)
	_, err = a.Store.ChangeMember(ctx, memberID(joining.Name), func(holder *store.Member) error {
		if replaces = holder.JoinedAt.Before(joining.JoinedAt); replaces {
			err := a.checkFree(invitation, *holder)
			*holder = joining
			return err
		}
		if !bytes.Equal(holder.SecretHash, joining.SecretHash) || !holder.RevokedAt.IsZero() {
			return used(joining)
		}
		return nil
	})
	if err != nil {
		return wire.Joined{}, err
	}
	tokenID := wire.HostTokenPrefix + memberID(joining.Name)
	if replaces {
		a.endVisits(tokenID)
	}
	return wire.Joined{Name: joining.Name, Token: tokenID + "_" + asked.Secret}, nil
}

// checkFree lets only a string that was made for a name replace the silent host that has it.
func (a *Access) checkFree(invitation store.Invitation, holder store.Member) error {
	name := invitation.UsedBy.Name
	for other, heard := range a.Presence.Hosts() {
		if strings.EqualFold(other, name) && heard.Live() && !cutOff(holder, heard) {
			return wire.Conflict("a host named %s is running; stop or revoke it, or choose another --host-name", other)
		}
	}
	if holder.Name != "" && holder.RevokedAt.IsZero() && invitation.For == "" {
		return wire.Conflict("a host named %s has joined already; choose another --host-name, or replace that host with `fleetctl host token --name %s`", holder.Name, holder.Name)
	}
	return nil
}

// cutOff is false for a host that has since come back with an admin's token.
func cutOff(member store.Member, heard gateway.Heard) bool {
	const inFlight = time.Second
	return !member.RevokedAt.IsZero() && heard.At.Before(member.RevokedAt.Add(inFlight))
}

// RevokeHost ends a host's token and cuts its connections. Revoking it again is harmless.
func (a *Access) RevokeHost(ctx context.Context, name string) (wire.Host, error) {
	if err := cmp.Or(access.Require(ctx, access.Admin, "revoke a host"), checkHostName(name)); err != nil {
		return wire.Host{}, err
	}
	heard := a.Presence.Hosts()
	defer a.endVisits(wire.HostTokenPrefix + memberID(name)) // also after an error, since the write may have landed
	member, err := a.Store.ChangeMember(ctx, memberID(name), func(stored *store.Member) error {
		if _, runs := heard[name]; stored.Name == "" && runs {
			return wire.Conflict("host %s has not joined, but runs with an admin's token; stop it, or revoke that token", name)
		} else if stored.Name == "" {
			return wire.NotFound("no host of that name has joined; `fleetctl host list` shows them")
		}
		if stored.RevokedAt.IsZero() {
			stored.RevokedAt = time.Now().UTC()
		}
		return nil
	})
	return viewHost(member.Name, member, heard[member.Name]), err
}

// Hosts lists, by name, those that have joined and those heard since fleetd started.
func (a *Access) Hosts(ctx context.Context) ([]wire.Host, error) {
	members, err := a.Store.Members(ctx)
	heard, hosts := a.Presence.Hosts(), map[string]wire.Host{}
	for name, latest := range heard {
		hosts[name] = viewHost(name, store.Member{}, latest)
	}
	for _, member := range members {
		hosts[member.Name] = viewHost(member.Name, member, heard[member.Name])
	}
	listed := []wire.Host{}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		listed = append(listed, hosts[name])
	}
	return listed, err
}

func viewHost(name string, member store.Member, heard gateway.Heard) wire.Host {
	host := wire.Host{Name: name, State: wire.HostOffline, Version: heard.Version, Phones: len(heard.Phones), LastSeen: heard.At.UTC(), JoinedAt: member.JoinedAt}
	if cutOff(member, heard) {
		host.State = wire.HostRevoked
	} else if heard.Live() {
		host.State = wire.HostOnline
	}
	return host
}
