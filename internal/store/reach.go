package store

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ErrOutOfReach means that a host asked for what none of its leases covers. Trying again cannot help.
var ErrOutOfReach = errors.New("beyond this host's leases")

// A Tenancy is the latest lease of one of a host's phones. It lasts until the
// phone's next lease, so that what was in flight at a revocation is still journalled.
type Tenancy struct {
	Phone, Task string
	Attempt     int
	// Ended says that the phone is free again.
	Ended bool
}

// HostMay is the whole of what a host may read and write. Anything that hosts newly need takes a case here.
func HostMay(tenancies []Tenancy, bucket, key string, write bool) bool {
	return slices.ContainsFunc(tenancies, func(t Tenancy) bool {
		switch bucket {
		case tasksBucket:
			return !write && key == t.Task
		case journalBucket, eventsBucket, checkpointsBucket, evidenceBucket:
			return t.covers(key, ".", write)
		case artifactsBucket:
			// An upload is named by its digest, which a host learns only from a task that uses it.
			return t.covers(key, "/", write) || !write && !t.Ended && strings.HasPrefix(key, fileName(""))
		case buildsBucket:
			return key == keyOf("phone", t.Phone)
		case shelfBucket:
			// Flows share their notes. All else is kept as KIND/PHONE, or below that.
			kind, rest, _ := strings.Cut(key, "/")
			return !t.Ended && (kind == "notes" || strings.HasPrefix(rest+"/", t.Phone+"/"))
		default:
			return false
		}
	})
}

// covers takes a key that starts with a task and an attempt. A later attempt is another host's.
func (t Tenancy) covers(key, separator string, write bool) bool {
	id, rest, _ := strings.Cut(key, separator)
	if id != t.Task {
		return false
	}
	number, _, _ := strings.Cut(rest, separator)
	attempt, err := strconv.Atoi(number)
	return err == nil && (attempt == t.Attempt || !write && attempt < t.Attempt)
}
