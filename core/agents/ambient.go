package agents

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/proc"
)

// generalWords say nothing about which service a server or a variable is for.
const generalWords = "MCP SERVER API APP CLI RUN BIN PATCHBAY CLAUDE CODEX GEMINI OPENCODE CURSOR VSCODE NPM NPX NODE PYTHON TERM SHELL"

// otherPrefixes are the starts of a service's variables where they are not its name.
const otherPrefixes = "GITHUB:GH_ POSTGRES:PG KUBERNETES:KUBE K8S:KUBE KUBECTL:KUBE HELM:KUBE TERRAFORM:TF_ HUGGINGFACE:HF_ DATADOG:DD_ " +
	"GCP:GOOGLE_ GCP:CLOUDSDK_ GCLOUD:GOOGLE_ GCLOUD:CLOUDSDK_ BIGQUERY:GOOGLE_ FIREBASE:GOOGLE_ AWSLABS:AWS_"

// withheldVariables lists those of our environment that a connector gets only by naming them.
func withheldVariables() []string {
	given := proc.ServerEnv()
	return slices.Sorted(maps.Keys(proc.UserEnv(func(name string) bool { return given[name] != "" })))
}

// inherit names the variables that a server gets from its client unasked, and that are its service's.
// Most servers start without AWS_PROFILE and the like, so no proof would show that one is lost.
func (it *item) inherit(ambient []string) {
	server := &it.Server.Server
	if !inherits(*server) {
		return
	}
	prefixes := servicePrefixes(it.Name, *server)
	var found []string
	for _, name := range ambient {
		_, stated := server.Env[name]
		// An SSH_ variable other than the agent's socket describes this login.
		passing := strings.HasPrefix(name, "SSH_") && name != "SSH_AUTH_SOCK"
		if !stated && !passing && !slices.Contains(server.EnvKeys, name) && it.place.Client.Passes(name) &&
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			found = append(found, name)
		}
	}
	if found != nil {
		server.EnvKeys = union(server.EnvKeys, found)
		it.Notes = append(it.Notes, "it goes on getting "+strings.Join(found, ", ")+" from your environment")
	}
}

// withheldCredentials names the credentials of our environment that a server got unasked before its move, and that no server names.
func (p *Plan) withheldCredentials() []string {
	return slices.DeleteFunc(withheldVariables(), func(name string) bool {
		lost := func(it *item) bool {
			return it.route != nil && inherits(it.Server.Server) && it.place.Client.Passes(name)
		}
		return !endsIn(name, "TOKEN KEY SECRET PASSWORD PAT") || strings.HasPrefix(name, "PATCHBAY_") ||
			p.keys.spoken[name] || p.keys.has(name) || !slices.ContainsFunc(p.items, lost)
	})
}

// inherits is false for a container, which gets only what its command line names.
func inherits(server model.Server) bool {
	return server.Transport == model.Stdio && !slices.Contains([]string{"docker", "podman"}, filepath.Base(server.Command))
}

// servicePrefixes derives the starts of variables' names from a server's name, program and package.
func servicePrefixes(name string, server model.Server) (prefixes []string) {
	text := name + " " + filepath.Base(server.Command)
	if i := slices.IndexFunc(server.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
		if first := server.Args[i]; filepath.IsAbs(first) || strings.Contains(first, "://") {
			text += " " + filepath.Base(first)
		} else {
			text += " " + first
		}
	}
	for _, word := range names.Words(strings.ToUpper(text)) {
		if len(word) > 2 && !slices.Contains(strings.Fields(generalWords), word) {
			prefixes = append(prefixes, word+"_")
		}
		for pair := range strings.FieldsSeq(otherPrefixes) {
			if prefix, ok := strings.CutPrefix(pair, word+":"); ok {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return prefixes
}
