// Package task is the vocabulary that every layer shares: what a task is, how
// it ends, and the names and payloads of its workflow. It imports nothing of ours.
package task
