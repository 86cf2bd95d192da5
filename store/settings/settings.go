// Package settings reads and edits daemon.yaml.
package settings

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/store/yamledit"
)

const defaultPort = 7433

// HiggsfieldModes are the values of partners.higgsfield.mode.
var HiggsfieldModes = []string{"auto", "account", "api"}

// Read returns the settings. With no file they are the defaults.
func Read(dirs home.Dirs) (model.Settings, error) {
	root := yamledit.Load(dirs.Settings)
	path := func(field yamledit.Value) string { return absolute(dirs, field.Text()) }
	listen, higgsfield, telegram := root.Field("listen"), root.Field("partners").Field("higgsfield"), root.Field("channels").Field("telegram")
	settings := model.Settings{
		Org: path(root.Field("org")),
		Listen: model.Listen{
			Enabled:  listen.Present(),
			Host:     cmp.Or(listen.Field("host").Text(), "127.0.0.1"),
			Port:     defaultPort,
			TokenKey: cmp.Or(listen.Field("token_env").Text(), "PATCHBAY_DAEMON_TOKEN"),
			TLSCert:  path(listen.Field("tls").Field("cert")),
			TLSKey:   path(listen.Field("tls").Field("key")),
		},
		ProjectsDir:         path(root.Field("projects_dir")),
		HiggsfieldMode:      cmp.Or(higgsfield.Field("mode").Word(HiggsfieldModes...), "auto"),
		HiggsfieldSignupURL: cmp.Or(higgsfield.Field("signup_url").Text(), "https://higgsfield.ai"),
		TelegramTokenKey:    cmp.Or(telegram.Field("bot_token_env").Text(), "PATCHBAY_TELEGRAM_TOKEN"),
		TelegramChatID:      telegram.Field("chat_id").Text(),
	}
	if port := listen.Field("port"); port.Present() {
		settings.Listen.Port = port.Int(0, math.MaxUint16)
	}
	if tls := listen.Field("tls"); tls.Present() && (settings.Listen.TLSCert == "" || settings.Listen.TLSKey == "") {
		tls.Fail("needs both cert and key")
	}
	for _, project := range root.Field("projects").List() {
		settings.Projects = append(settings.Projects, absolute(dirs, project))
	}
	if problem := root.Problem(); problem != nil {
		return settings, problem.Err()
	}
	return settings, nil
}

// Org returns the org: field alone, so that a mistake in another field does not stop every command.
func Org(dirs home.Dirs) (string, error) {
	root := yamledit.Load(dirs.Settings)
	dir := absolute(dirs, root.Field("org").Text())
	if problem := root.Problem(); problem != nil {
		return "", problem.Err()
	}
	return dir, nil
}

// absolute resolves a path beside the file, with a leading ~ as the user's home folder.
func absolute(dirs home.Dirs, path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(filepath.Dir(dirs.Settings), path)
	}
	if abs, err := home.Abs(path); err == nil {
		return abs
	}
	return path
}

// SetOrg makes dir the default org.
func SetOrg(ctx context.Context, dirs home.Dirs, dir string) error {
	return edit(ctx, dirs, yamledit.Set(dir, "org"))
}

// SetHiggsfieldMode writes partners.higgsfield.mode.
func SetHiggsfieldMode(ctx context.Context, dirs home.Dirs, mode string) error {
	return edit(ctx, dirs, yamledit.Set(mode, "partners", "higgsfield", "mode"))
}

func edit(ctx context.Context, dirs home.Dirs, patch yamledit.Patch) error {
	unlock, err := safefile.Lock(ctx, filepath.Join(dirs.State, "settings.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	data, problem := yamledit.ReadFile(dirs.Settings)
	if problem != nil {
		return problem.Err()
	}
	if data, err = yamledit.Apply(dirs.Settings, data, patch); err != nil {
		return err
	}
	return safefile.Write(dirs.Settings, data, 0o644)
}
