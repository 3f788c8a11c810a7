package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/nats-io/nats.go/jetstream"
)

// objects travel a chunk to a request, so neither side holds a large one in memory.
type objects struct {
	unsupportedObjects
	client Client
	bucket string
}

func (o objects) ask(ctx context.Context, what verb, name string) (answer, error) {
	return o.client.ask(ctx, o.client.subject(), objectTimeout, call{Verb: what, Bucket: o.bucket, Key: name}, nil)
}

func (o objects) info(name string, size uint64) *jetstream.ObjectInfo {
	return &jetstream.ObjectInfo{ObjectMeta: jetstream.ObjectMeta{Name: name}, Bucket: o.bucket, Size: size}
}

func (o objects) Put(ctx context.Context, meta jetstream.ObjectMeta, content io.Reader) (*jetstream.ObjectInfo, error) {
	var chunk bytes.Buffer
	for subject := o.client.subject(); ; chunk.Reset() {
		size, err := chunk.ReadFrom(io.LimitReader(content, chunkBytes))
		if err != nil {
			return nil, err // fleetd drops the rest when no chunk follows
		}
		asked := call{Verb: putObject, Bucket: o.bucket, Key: meta.Name, More: size == chunkBytes}
		got, err := o.client.ask(ctx, subject, objectTimeout, asked, chunk.Bytes())
		if err != nil {
			return nil, err
		}
		if subject = got.Next; !asked.More {
			return o.info(meta.Name, got.Size), nil
		}
	}
}

func (o objects) PutBytes(ctx context.Context, name string, data []byte) (*jetstream.ObjectInfo, error) {
	return o.Put(ctx, jetstream.ObjectMeta{Name: name}, bytes.NewReader(data))
}

func (o objects) Get(ctx context.Context, name string, _ ...jetstream.GetObjectOpt) (jetstream.ObjectResult, error) {
	got, err := o.ask(ctx, getObject, name)
	if err != nil {
		return nil, err
	}
	return &download{ctx: ctx, client: o.client, info: o.info(name, got.Size), got: got}, nil
}

func (o objects) GetBytes(ctx context.Context, name string, _ ...jetstream.GetObjectOpt) ([]byte, error) {
	content, err := o.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

func (o objects) GetFile(ctx context.Context, name, path string, _ ...jetstream.GetObjectOpt) error {
	content, err := o.Get(ctx, name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (o objects) GetInfo(ctx context.Context, name string, _ ...jetstream.GetObjectInfoOpt) (*jetstream.ObjectInfo, error) {
	got, err := o.ask(ctx, statObject, name)
	if err != nil {
		return nil, err
	}
	return o.info(name, got.Size), nil
}

func (o objects) Delete(ctx context.Context, name string) error {
	_, err := o.ask(ctx, deleteObject, name)
	return err
}

// List gives only the names, of the objects that the host may read.
func (o objects) List(ctx context.Context, _ ...jetstream.ListObjectsOpt) (infos []*jetstream.ObjectInfo, _ error) {
	var names []string
	got, err := o.ask(ctx, listObjects, "")
	if err == nil {
		err = json.Unmarshal(got.body, &names)
	}
	for _, name := range names {
		infos = append(infos, o.info(name, 0))
	}
	return infos, err
}

type download struct {
	ctx    context.Context
	client Client
	info   *jetstream.ObjectInfo
	got    answer
	err    error
}

func (d *download) Read(buffer []byte) (int, error) {
	for d.err == nil && len(d.got.body) == 0 {
		if d.got.Next == "" {
			return 0, io.EOF
		}
		d.got, d.err = d.client.ask(d.ctx, d.got.Next, objectTimeout, call{}, nil)
	}
	if d.err != nil {
		return 0, d.err
	}
	n := copy(buffer, d.got.body)
	d.got.body = d.got.body[n:]
	return n, nil
}

func (d *download) Info() (*jetstream.ObjectInfo, error) { return d.info, nil }
func (d *download) Error() error                         { return d.err }
func (d *download) Close() error                         { return nil }
