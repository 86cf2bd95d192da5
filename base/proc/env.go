package proc

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/redact"
)

// Env is a program's whole environment.
type Env map[string]string

// Set replaces a variable. Windows ignores case in names.
func (e Env) Set(name, value string) {
	if runtime.GOOS == "windows" {
		maps.DeleteFunc(e, func(other, _ string) bool { return strings.EqualFold(other, name) })
		if strings.EqualFold(name, "PATH") {
			name = "PATH"
		}
	}
	e[name] = value
}

// List gives the variables as NAME=VALUE. It is never nil, which os/exec would read as "inherit all".
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}

// The names that pass on, in upper case. A * ends a prefix.
const (
	minimalNames = "PATH HOME USER TMPDIR LANG " +
		// No Windows program runs without these.
		"SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERPROFILE USERNAME HOMEDRIVE HOMEPATH " +
		"APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROCESSOR_ARCHITECTURE"
	networkNames = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR " +
		"NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA NODE_USE_ENV_PROXY REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO"
	desktopNames = "LOGNAME SHELL TERM TZ LANGUAGE LC_* XDG_* DISPLAY WAYLAND_DISPLAY XAUTHORITY"
	packageNames = "NPM_CONFIG_* NVM_* VOLTA_HOME FNM_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PNPM_HOME BUN_INSTALL " +
		"UV_* PIP_* PYENV_ROOT DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY " +
		"DOTNET_ROOT JAVA_HOME GOPATH GOPROXY GOCACHE GOMODCACHE PLAYWRIGHT_BROWSERS_PATH"
)

// MinimalEnv is the environment of a helper command such as a bearer_command: no keys, and
// a PATH that also has the folders where such programs are usually installed.
func MinimalEnv() Env {
	env := inherit(minimalNames)
	if runtime.GOOS != "windows" {
		dirs := filepath.SplitList(env["PATH"])
		for _, dir := range []string{filepath.Join(env["HOME"], ".local", "bin"), "/opt/homebrew/bin", "/usr/local/bin"} {
			if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
		env["PATH"] = strings.Join(dirs, ":")
	}
	return env
}

// NetworkEnv holds the proxy and certificate settings, for a helper command that goes online.
func NetworkEnv() Env { return inherit(networkNames) }

// ServerEnv is what a stdio server inherits: what launchers and browsers need, and no secret.
func ServerEnv() Env { return inherit(minimalNames, networkNames, desktopNames, packageNames) }

// UserEnv is our whole environment, less the variables that drop accepts.
func UserEnv(drop func(name string) bool) Env {
	env := Env{}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !drop(name) && home.Getenv(name) != "" {
			env.Set(name, os.Getenv(name))
		}
	}
	return env
}

func inherit(lists ...string) Env {
	patterns := strings.Fields(strings.Join(lists, " "))
	return UserEnv(func(name string) bool {
		name = strings.ToUpper(name)
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			if prefix, open := strings.CutSuffix(pattern, "*"); open {
				return strings.HasPrefix(name, prefix) && !redact.IsCredentialName(name)
			}
			return name == pattern
		})
	})
}

// shownPath keeps a long PATH from pushing the fix off the screen.
const shownPath = 160

// LookPath finds a program as a child with this environment and folder would.
// A relative folder on the PATH is skipped, so that a project cannot supply the program.
func LookPath(program string, env Env, dir string) (string, error) {
	if strings.ContainsAny(program, "/"+string(filepath.Separator)) {
		path := program
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
			path = filepath.Join(dir, path)
		}
		path, err := home.Abs(path)
		if err == nil {
			path, err = exec.LookPath(path)
		}
		if err != nil {
			return "", model.Errorf(model.NoCLI, "cannot run %s: %w", program, innermost(err)).
				WithFix("check the path, and that the file is executable")
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(env["PATH"]) {
		if filepath.IsAbs(folder) {
			if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
				return path, nil
			}
		}
	}
	return "", model.Errorf(model.NoCLI, "%s is not on the PATH (%s)", program, plain.Cut(env["PATH"], shownPath)).
		WithFix("install %s, or give its absolute path", program)
}

// innermost drops the wrappers that would each repeat the path.
func innermost(err error) error {
	for {
		wrapper, ok := err.(interface{ Unwrap() error })
		if !ok || wrapper.Unwrap() == nil {
			return err
		}
		err = wrapper.Unwrap()
	}
}
