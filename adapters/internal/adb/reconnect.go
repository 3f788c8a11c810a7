package adb

import "context"

// Reconnect has the server drop and reopen its link to the phone.
func (t *Transport) Reconnect(ctx context.Context) error {
	entry, err := t.listed()
	if err != nil {
		return err
	}
	return t.client.Reconnect(ctx, entry)
}

// Disconnect has the server forget a phone on the network.
func (t *Transport) Disconnect(ctx context.Context) error {
	entry, err := t.listed()
	if err != nil {
		return err
	}
	return t.client.Disconnect(ctx, entry.Serial)
}
