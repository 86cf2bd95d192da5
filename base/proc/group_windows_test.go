package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"patchbay/base/model"
)

// TestMain lets the test binary play a launcher, and the server that it starts.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-launcher":
		server := exec.Command(os.Args[0], "as-server")
		server.Stdout = os.Stdout
		_ = server.Run()
	case "as-server":
		fmt.Print("+")
		time.Sleep(10 * time.Second)
		fmt.Print("survived")
	default:
		m.Run()
	}
}

func TestAQuickLaunchersChildEndsWithTheJob(t *testing.T) {
	self, _ := os.Executable()
	cmd, err := command(self, []string{"as-launcher"})
	if err != nil {
		t.Fatal(err)
	}
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second) // a busy patchbay comes late
	job, err := adopt(cmd.Process)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Error("the server did not start:", err)
	}
	job.sweep()
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("the server %s", rest)
	}
	_ = cmd.Wait()
}

func TestAScriptIsRefusedWithItsFix(t *testing.T) {
	script := filepath.Join(t.TempDir(), "server.py")
	if err := os.WriteFile(script, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(Spec{Command: script}); !model.Is(err, model.NoCLI) || !strings.Contains(model.AsError(err).Fix, "interpreter") {
		t.Errorf("got %v", err)
	}
}
