package proc

import (
	"os"
	"strconv"
	"syscall"
)

// announce has the watchdog look for whoever writes to stdout, until withdraw. That covers
// a kill that comes after a program has started and before the watchdog knows its id.
func announce(stdout *os.File) (withdraw func(), err error) {
	info, err := stdout.Stat()
	if err != nil {
		return nil, err
	}
	inode := strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
	return func() { _ = watchdog.set(inode, false) }, watchdog.set(inode, true)
}
