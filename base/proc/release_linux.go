package proc

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseCode unmaps the pages of our own binary that have been read so far. Start-up touches most of
// them once, and a process that then waits for hours need not hold them. What it still uses comes back.
func ReleaseCode() {
	self, _ := os.Executable()
	maps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	for line := range strings.Lines(string(maps)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			if start, end = 0, 0; strings.HasSuffix(line, " "+self+"\n") && !strings.Contains(fields[1], "w") {
				_, _ = fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			}
		// A page that was relocated or patched differs from the file, and could not come back.
		case fields[0] == "Anonymous:" && fields[1] == "0" && end > start:
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
