package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/redact"
)

const smallPath = "a desktop app or a service has a smaller PATH than your shell, so give an absolute command or set PATH in env"

// remedies pairs what a failure says with what mends it.
var remedies = []struct{ symptom, fix string }{
	{"Chromium distribution 'chrome' is not found", "add `--browser chromium` to the args, and run `npx playwright install chromium` once as this user"},
	{"npx is not on the PATH", "install Node.js; if it is installed, " + smallPath},
	{"uvx is not on the PATH", "install uv; if it is installed, " + smallPath},
	{"is not on the PATH", "install it; if it is installed, " + smallPath},
	{"exit status 127", "the command needs a program that it cannot find; " + smallPath},
	{"npm error code E404", "check the package's name and version in the args"},
}

// Remedy returns the known fix for a failure's text, or "".
func Remedy(text string) string {
	for _, remedy := range remedies {
		if strings.Contains(text, remedy.symptom) {
			return remedy.fix
		}
	}
	return ""
}

// Failure words why a connector did not come up: its name, the cause and the fix.
func Failure(c model.Connector, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := model.AsError(err)
	switch failure.Code {
	case model.NeedsSignIn:
		return failure
	case model.MissingKey:
		failure.Message = fmt.Sprintf("mcp server %q needs %s in the vault", c.ID, strings.Join(failure.Keys, ", "))
		return failure
	case model.NeedsPassphrase, model.VaultFailed, model.BearerFailed:
	default:
		failure.Code, failure.Fix = model.StartFailed, cmp.Or(failure.Fix, lastResort(c))
	}
	failure.Fix = cmp.Or(Remedy(failure.Message+"\n"+failure.Stderr), failure.Fix)
	failure.Message = fmt.Sprintf("mcp server %q failed to start: %s", c.ID, failure.Message)
	return failure
}

// lastResort is the fix for a server that answers with an error of its own, or with something other than MCP.
func lastResort(c model.Connector) string {
	if c.Server.Transport == model.HTTP {
		return "check that the URL is that of an MCP server, and that the server is working"
	}
	return "check its args and env; `patchbay mcp test " + c.ID + " -v` shows all that it logs"
}

// runByHand is the fix for a server that exits. It hides even a secret too short for the masker.
func runByHand(server model.Server, secrets []model.Secret) string {
	words := append([]string{server.Command}, server.Args...)
	for _, secret := range secrets {
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], secret.Value, redact.Mask(secret.Name))
		}
	}
	return "run it by hand to see why it exits: " + plain.ShellWords(words...)
}
