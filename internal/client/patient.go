package client

import "time"

// patient returns a client for one slow call, which waits that much longer for its answer.
func (c *Client) patient(longer time.Duration) *Client {
	slow := New(c.settings)
	slow.patience = longer
	return slow
}
