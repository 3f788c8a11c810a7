package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// Shelf returns the place where flows keep what outlives a run.
func (s *Store) Shelf() flow.Shelf { return shelf{s.shelf} }

type shelf struct{ objects jetstream.ObjectStore }

func (s shelf) Get(ctx context.Context, name string) ([]byte, error) {
	data, err := s.objects.GetBytes(ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil, nil
	}
	return append([]byte{}, data...), err
}

func (s shelf) Put(ctx context.Context, name string, data []byte) error {
	_, err := s.objects.PutBytes(ctx, name, data)
	return err
}

func (s shelf) Delete(ctx context.Context, name string) error {
	if err := s.objects.Delete(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return err
	}
	return nil
}

func (s shelf) Names(ctx context.Context, prefix string) (names []string, _ error) {
	objects, err := s.objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	for _, object := range objects {
		if strings.HasPrefix(object.Name, prefix) {
			names = append(names, object.Name)
		}
	}
	slices.Sort(names)
	return names, err
}
