//go:build !linux

package proc

import "os"

// announce does nothing where there is no /proc to find a program in.
func announce(*os.File) (withdraw func(), err error) { return func() {}, nil }
