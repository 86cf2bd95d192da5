package proc

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"
)

func TestABatchFileGetsExactlyItsArguments(t *testing.T) {
	got, err := BatchCommandLine(`C:\My Tools\npx.cmd`, []string{"a b", "x=1&y=2", `say "hi"`, `C:\dir\`, "%PATH%", ""})
	want := `cmd.exe /e:ON /v:OFF /d /s /c ""C:\My Tools\npx.cmd" "a b" "x=1&y=2" "say ""hi""" "C:\dir\\" "%%cd:~,%PATH%%cd:~,%" """`
	if err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := BatchCommandLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Error("a line break would start a second command")
	}
}

func TestAServerInheritsSettingsAndNoSecret(t *testing.T) {
	for name, inherited := range map[string]bool{
		"https_proxy": true, "LC_ALL": true, "npm_config_cache": true,
		"NPM_CONFIG__AUTHTOKEN": false, "UV_PUBLISH_PASSWORD": false, "GH_TOKEN": false, "PATCHBAY_VAULT_PASSPHRASE": false,
	} {
		t.Setenv(name, "x")
		if got := ServerEnv()[name] == "x"; got != inherited {
			t.Errorf("%s inherited: %t", name, got)
		}
	}
}

func TestOutputEndsWithItsProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	shell := func(ctx context.Context, script string) (string, error) {
		stdout, stderr, err := Output(ctx, Spec{Command: "sh", Args: []string{"-c", script}, Env: MinimalEnv()})
		return string(stdout) + "|" + string(stderr), err
	}
	// The child that is left behind holds the pipes.
	if got, err := shell(t.Context(), "sleep 600 & echo out; echo err >&2; exit 4"); got != "out\n|err\n" || ExitText(err) != "exit status 4" {
		t.Errorf("got %q, %v", got, err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := shell(brief, "sleep 600; true"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
