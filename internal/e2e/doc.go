// Package e2e tests the built commands as processes, against simulated phones.
// It judges by what the phones recorded, not by what the product reports.
package e2e
