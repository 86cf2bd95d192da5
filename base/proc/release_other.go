//go:build !linux

package proc

// ReleaseCode leaves the trimming of a working set to the system.
func ReleaseCode() {}
