package proc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// strays lists the processes of a leader's session that are outside its group.
// `timeout` and a shell with job control put the real server there.
func strays(leader int) (pids []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if session, _ := unix.Getsid(pid); session != leader {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group != leader {
			pids = append(pids, pid)
		}
	}
	return pids
}
