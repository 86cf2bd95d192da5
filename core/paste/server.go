package paste

import (
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"patchbay/base/model"
	"patchbay/base/web"
)

// Server reads a command line with its variables before it, or an address with a header on each
// line below it. It is the reverse of discover.CommandLine, and expands nothing.
func Server(text string) (model.Server, error) {
	if text = strings.TrimSpace(text); isAddress(text) {
		lines := strings.Split(text, "\n")
		return remote(strings.TrimSpace(lines[0]), lines[1:])
	}
	parser := shellwords.NewParser()
	parser.ParseComment = true
	env, words, err := parser.ParseWithEnvs(keepBackslashes(text))
	if err != nil {
		return model.Server{}, model.Errorf(model.BadRequest, "this is not a command line: a quote or a bracket is left open").WithFix("put an argument that holds one in quotes")
	}
	if parser.Position >= 0 {
		return model.Server{}, model.Errorf(model.BadRequest, "no shell runs the command, so it cannot hold | & ; < or >").
			WithFix("fill in each <placeholder>, and put an argument that holds such a sign in quotes")
	}
	return local(env, words)
}

// keepBackslashes escapes those of a line written for Windows, where they escape nothing. Single quotes keep theirs anyway.
func keepBackslashes(text string) string {
	var outside strings.Builder
	escaped := quoting().ReplaceAllStringFunc(text, func(piece string) string {
		if piece[0] == '\'' || piece == `\'` {
			return piece
		}
		outside.WriteString(piece)
		return strings.ReplaceAll(piece, `\`, `\\`)
	})
	if windowsPath().MatchString(outside.String()) {
		return escaped
	}
	return text
}

// Rewrite gives a server the command or address of text, and keeps the rest of its block.
func Rewrite(server model.Server, text string) (model.Server, error) {
	next, err := Server(text)
	next.Tools, next.TimeoutMS = server.Tools, server.TimeoutMS
	if next.Transport == model.Stdio {
		next.KeysInArgs = server.KeysInArgs
		return next, err
	}
	next.BearerCommand = server.BearerCommand
	if server.Transport == model.HTTP {
		// A key that only an old header named goes with that header.
		named := model.Server{Headers: server.Headers}.Keys()
		next.EnvKeys = slices.DeleteFunc(slices.Clone(server.EnvKeys), func(name string) bool { return slices.Contains(named, name) })
	}
	return next, err
}

func isAddress(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

func remote(address string, headers []string) (model.Server, error) {
	server := model.Server{Transport: model.HTTP, URL: address, Headers: map[string]string{}}
	if _, err := web.Parse(address); err != nil || strings.ContainsAny(address, " \t") {
		return server, model.Errorf(model.BadRequest, "the address is not a valid URL").WithFix("give it alone, with each header on a line below it")
	}
	for _, header := range headers {
		name, value, found := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); found && name != "" && !strings.Contains(name, " ") {
			server.Headers[name] = strings.TrimSpace(value)
		} else if strings.TrimSpace(header) != "" {
			return server, model.Errorf(model.BadRequest, "a header is not of the form Name: value")
		}
	}
	return server, nil
}

func local(env, words []string) (model.Server, error) {
	if len(words) == 0 || words[0] == "" {
		return model.Server{}, model.Errorf(model.BadRequest, "there is no command or address")
	}
	server := model.Server{Transport: model.Stdio, Command: words[0], Args: words[1:], Env: map[string]string{}}
	for _, assignment := range env {
		if name, value, given := strings.Cut(assignment, "="); !given || value == "${"+name+"}" || value == "$"+name {
			server.EnvKeys = append(server.EnvKeys, name)
		} else {
			server.Env[name] = value
		}
	}
	return server, nil
}
