package devicepool

// Suspend stops granting phones, and gives waiters the reason. An empty one ends that. Leases go on.
func (p *Pool) Suspend(reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue.suspended != reason {
		p.queue.suspended = reason
		p.nudge()
	}
}
