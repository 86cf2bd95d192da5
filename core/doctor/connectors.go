package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
	"patchbay/core/auth"
	"patchbay/core/connect"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/store/vault"
)

const notChecked = "not checked, since the vault is unreadable"

// connectors leaves out the examples that a new org comes with, until a role lists them.
func (e *exam) connectors() []model.Connector {
	examples := []string{org.Playwright().ID, org.Higgsfield().ID}
	return slices.DeleteFunc(slices.Clone(e.snapshot.Connectors), func(c model.Connector) bool {
		return slices.Contains(examples, c.ID) && len(e.snapshot.RolesOf(c.ID)) == 0
	})
}

func (e *exam) vault(ctx context.Context) string {
	index, err := e.org.Keys.Index()
	if err != nil {
		e.add(Fault, "vault", err)
		return "unreadable"
	}
	info, _ := e.org.Keys.Info()
	if info.Kind == "" {
		return "nothing is saved yet"
	}
	names := index.Names()
	values, err := e.org.Keys.Get(vault.WithoutPrompt(ctx), names...)
	switch {
	case errors.Is(err, vault.ErrClosed):
		e.add(Warning, "vault", model.Errorf(model.NeedsPassphrase, "it opens only with a typed passphrase, which a gateway cannot ask for").
			WithFix("put the passphrase in a private file, name that in %s, and run `patchbay clients connect` again", vault.PassphraseFileVariable))
	case err != nil:
		e.add(Fault, "vault", err)
	default:
		for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return values[name] != "" }) {
			lost := model.Errorf(model.MissingKey, "it was saved, but %s no longer holds it", info.Place).WithFix("sign in again")
			if keys.CheckName(name) == nil {
				lost.Keys, lost.Fix = []string{name}, "patchbay keys set "+name+", or if it is not needed, patchbay keys unset "+name
			}
			e.add(Fault, name, lost)
		}
	}
	return plain.Count(len(names), "secret") + " in " + info.Place
}

func (e *exam) keys(context.Context) string {
	if _, err := e.org.Keys.Index(); err != nil {
		return notChecked
	}
	users := keys.Users(e.connectors())
	for _, name := range slices.Sorted(maps.Keys(users)) {
		missing := keys.Missing([]string{name})
		switch ids := strings.Join(users[name], ", "); {
		case !e.org.Keys.Present(name):
			missing.Message = "it is not set, so " + ids + " cannot start"
			e.add(Fault, name, missing)
		case !e.org.Keys.InVault(name) && keys.CheckName(name) == nil:
			missing.Message = "it is only in this shell's environment, which an agent client may not pass on to " + ids
			e.add(Warning, name, missing)
		}
	}
	return e.tally(len(users), "key", "set")
}

func (e *exam) programs(context.Context) string {
	looked := map[[2]string]error{} // by program and PATH
	for _, c := range e.connectors() {
		program, env := c.Server.Command, proc.ServerEnv()
		if len(c.Server.BearerCommand) > 0 {
			program, env = c.Server.BearerCommand[0], proc.MinimalEnv()
		} else if path, ok := c.Server.Env["PATH"]; ok {
			env.Set("PATH", path)
		}
		// A relative path depends on the agent's folder, and a PATH with keys in it on the vault.
		relative := filepath.Base(program) != program && !filepath.IsAbs(program) && !strings.HasPrefix(program, "~")
		if program == "" || program == model.SelfCommand || relative || model.Placeholders(env["PATH"]) != nil {
			continue
		}
		where := [2]string{program, env["PATH"]}
		err, seen := looked[where]
		if !seen {
			_, err = proc.LookPath(program, env, "")
			looked[where] = err
		}
		if err != nil {
			finding := e.add(Fault, c.ID, err)
			finding.Connector, finding.Fix = c.ID, cmp.Or(connect.Remedy(finding.Message), finding.Fix)
			if before, _, found := strings.Cut(finding.Message, "PATH ("); found {
				finding.Message = before + "PATH"
			}
		}
	}
	return e.tally(len(looked), "program", "installed")
}

func (e *exam) signIns(context.Context) string {
	if _, err := e.org.Keys.Index(); err != nil {
		return notChecked
	}
	signedIn := 0
	for _, c := range e.connectors() {
		switch status := e.org.Auth.Status(c); status.State {
		case model.SignedIn:
			signedIn++
		case model.SignInNeeded:
			finding := e.add(Fault, c.ID, auth.Needed(c.ID, ""))
			finding.Connector, finding.Message = c.ID, cmp.Or(status.Reason, "it needs sign-in")
		}
	}
	return e.tally(signedIn, "connector", "signed in")
}
