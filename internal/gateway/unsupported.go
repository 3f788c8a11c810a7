package gateway

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

var errUnsupported = errors.New("the gateway does not carry this kind of call for a host")

// These complete JetStream's interfaces.
type (
	unsupportedKeys    struct{}
	unsupportedObjects struct{}
)

func (unsupportedKeys) GetRevision(context.Context, string, uint64) (jetstream.KeyValueEntry, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) PutString(context.Context, string, string) (uint64, error) {
	return 0, errUnsupported
}

func (unsupportedKeys) Delete(context.Context, string, ...jetstream.KVDeleteOpt) error {
	return errUnsupported
}

func (unsupportedKeys) Watch(context.Context, string, ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) WatchFiltered(context.Context, []string, ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) Keys(context.Context, ...jetstream.WatchOpt) ([]string, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) ListKeys(context.Context, ...jetstream.WatchOpt) (jetstream.KeyLister, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) ListKeysFiltered(context.Context, ...string) (jetstream.KeyLister, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) History(context.Context, string, ...jetstream.WatchOpt) ([]jetstream.KeyValueEntry, error) {
	return nil, errUnsupported
}

func (unsupportedKeys) PurgeDeletes(context.Context, ...jetstream.KVPurgeOpt) error {
	return errUnsupported
}

func (unsupportedKeys) Status(context.Context) (jetstream.KeyValueStatus, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) PutString(context.Context, string, string) (*jetstream.ObjectInfo, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) PutFile(context.Context, string) (*jetstream.ObjectInfo, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) GetString(context.Context, string, ...jetstream.GetObjectOpt) (string, error) {
	return "", errUnsupported
}

func (unsupportedObjects) UpdateMeta(context.Context, string, jetstream.ObjectMeta) error {
	return errUnsupported
}

func (unsupportedObjects) AddLink(context.Context, string, *jetstream.ObjectInfo) (*jetstream.ObjectInfo, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) AddBucketLink(context.Context, string, jetstream.ObjectStore) (*jetstream.ObjectInfo, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) Seal(context.Context) error { return errUnsupported }

func (unsupportedObjects) Watch(context.Context, ...jetstream.WatchOpt) (jetstream.ObjectWatcher, error) {
	return nil, errUnsupported
}

func (unsupportedObjects) Status(context.Context) (jetstream.ObjectStoreStatus, error) {
	return nil, errUnsupported
}
