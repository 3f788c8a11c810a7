//go:build unix

package datadir

import "golang.org/x/sys/unix"

// Free returns the bytes that this user may still write to the disk of a directory.
func Free(path string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}
