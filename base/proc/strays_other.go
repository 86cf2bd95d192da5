//go:build unix && !linux

package proc

// strays finds nothing where there is no /proc to list a session from.
func strays(int) []int { return nil }
