package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/home"
	"patchbay/base/model"
)

func TestTheSampleOpens(t *testing.T) {
	root, _ := filepath.Abs("testdata")
	got, err := Read(home.At(root))
	want := model.Settings{
		Org: filepath.Join(root, "team", "org"),
		Listen: model.Listen{Enabled: true, Host: "127.0.0.1", TokenKey: "PATCHBAY_DAEMON_TOKEN",
			TLSCert: filepath.Join(root, "tls", "cert.pem"), TLSKey: filepath.Join(root, "tls", "key.pem")},
		Projects:       []string{filepath.Join(root, "shop")},
		HiggsfieldMode: "account", HiggsfieldSignupURL: "https://higgsfield.ai", TelegramTokenKey: "BOT_TOKEN", TelegramChatID: "-1001",
	}
	if difference := cmp.Diff(want, got); err != nil || difference != "" {
		t.Fatal(err, difference)
	}
}

func TestABrokenFileIsNeverRewritten(t *testing.T) {
	dirs, broken := home.At(t.TempDir()), "org: x\nlisten: {port: 1\n"
	if err := os.WriteFile(dirs.Settings, []byte(broken), 0o600); err != nil {
		t.Fatal(err)
	}
	err := SetHiggsfieldMode(t.Context(), dirs, "api")
	if data, _ := os.ReadFile(dirs.Settings); !model.Is(err, model.Conflict) || !strings.Contains(err.Error(), "daemon.yaml:2") || string(data) != broken {
		t.Fatalf("got %v and %q", err, data)
	}
}
