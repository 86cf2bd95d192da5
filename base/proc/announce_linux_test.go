package proc

import (
	"errors"
	"os"
	"testing"
)

func TestAProgramWhoseIDWasNeverReportedEndsWithUs(t *testing.T) {
	read, stdout, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	withdraw, err := announce(stdout)
	if err != nil {
		t.Fatal(err)
	}
	defer withdraw()
	cmd, _ := command("/bin/sh", []string{"-c", "sleep 100; true"})
	cmd.Stdout = stdout
	if err := errors.Join(cmd.Start(), stdout.Close(), watchdog.pipe.Close()); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); ExitText(err) != "signal: terminated" {
		t.Errorf("it ended with %s", ExitText(err))
	}
}
