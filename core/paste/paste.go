// Package paste turns what a server's README shows into connectors: a command line, an address or a snippet.
package paste

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/redact"
	"patchbay/base/web"
	"patchbay/core/agents"
)

const maxBytes = 1 << 20

// Read finds the connectors in pasted text, each with a likely id and no tool allowed yet.
// Left says which servers of a snippet could not be read, and why. Literal secrets stay where they are.
func Read(text string) (connectors []model.Connector, left []string, err error) {
	if len(text) > maxBytes {
		return nil, nil, model.Errorf(model.TooLarge, "the text is larger than the limit of 1 MiB")
	}
	if text = clean(text); agents.IsSnippet(text) {
		connectors, left, err = agents.ReadSnippet(text, guessID)
	} else {
		connectors, left, err = readLine(text)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(connectors) == 0 {
		return nil, nil, model.Errorf(model.BadRequest, "the snippet holds no server that can be added: %s", cmp.Or(strings.Join(left, "; "), "it is empty"))
	}
	for i := range connectors {
		connectors[i].Server.Tools = model.Only(nil)
	}
	return connectors, left, nil
}

// clean drops what comes along from a page: a code fence, quotes around it all, comments above it,
// a prompt sign, odd spaces and line ends.
func clean(text string) string {
	text = strings.TrimSpace(strings.NewReplacer("\ufeff", "", "\u00a0", " ", "\r\n", "\n").Replace(text))
	if strings.HasPrefix(text, "```") {
		_, text, _ = strings.Cut(text, "\n")
		text = strings.TrimSpace(strings.TrimSuffix(text, "```"))
	}
	for strings.HasPrefix(text, "#") {
		_, text, _ = strings.Cut(text, "\n")
		text = strings.TrimSpace(text)
	}
	if !strings.Contains(text, `"`) {
		text = strings.NewReplacer("“", `"`, "”", `"`).Replace(text)
	}
	if bare := strings.Trim(text, `"'<>`); isAddress(bare) && !strings.ContainsAny(bare, " \n") {
		return bare
	}
	if len(text) > 2 && text[0] == '`' && text[len(text)-1] == '`' {
		text = text[1 : len(text)-1]
	}
	return strings.TrimPrefix(text, "$ ")
}

var (
	windowsPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s"=])[A-Za-z]:\\[^\\]`) })
	quoting     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|\\'|"[^"]*"|[^'"\\]+|\\`) })
	hostAndPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\w+://|localhost[:/]|\w[\w-]*(\.[\w-]+)+(:\d+|/))`)
	})
)

func readLine(text string) ([]model.Connector, []string, error) {
	text = strings.TrimPrefix(text, "env ")
	server, err := Server(text)
	if snippet := clientSnippet(server.Args); snippet != "" {
		return agents.ReadSnippet(snippet, guessID)
	}
	id := ""
	switch {
	case !isAddress(text) && strings.Contains(strings.ReplaceAll(text, "\\\n", ""), "\n"):
		err = model.Errorf(model.BadRequest, "this is more than one command").WithFix("paste only the line that starts the server")
	case err != nil:
	case hostAndPath().MatchString(server.Command):
		err = model.Errorf(model.BadRequest, "an address must begin with https:// or http://").WithFix("add that, or give a program by its whole path")
	case len(server.Args) > 2 && server.Args[0] == "mcp" && server.Args[1] == "add":
		id, server, err = readAddCommand(server.Args[2:])
	}
	if err == nil {
		err = expandAsShell(&server)
	}
	return []model.Connector{{ID: cmp.Or(id, guessID(server)), Server: server}}, nil, err
}

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(\{[A-Z][A-Z0-9_]*\}|[A-Z][A-Z0-9_]+\b|\()`)
})

// expandAsShell does what the shell would have, since none runs the command: ~ and $HOME become
// the home folder, and a variable becomes a key.
func expandAsShell(server *model.Server) (err error) {
	expand := func(word string, inArgs bool) string {
		if word == "~" || strings.HasPrefix(word, "~/") {
			word, _ = home.Abs(word)
		}
		return variable().ReplaceAllStringFunc(word, func(match string) string {
			switch name := strings.Trim(match, "${}"); {
			case name == "HOME":
				user, _ := os.UserHomeDir()
				return user
			case name == "(" || name == "PWD" || inArgs && !redact.IsCredentialName(name):
				err = model.Errorf(model.BadRequest, "no shell runs the command, so %s would not be filled in", match).WithFix("write the value in its place")
				return match
			default:
				server.KeysInArgs = server.KeysInArgs || inArgs
				return "${" + name + "}"
			}
		})
	}
	server.Command = expand(server.Command, true)
	for i, arg := range server.Args {
		server.Args[i] = expand(arg, true)
		// Docker's -e NAME hands on a variable that the server must be given.
		passed := i > 0 && (server.Args[i-1] == "-e" || server.Args[i-1] == "--env") && path.Base(server.Command) == "docker"
		if _, given := server.Env[arg]; passed && !given && !strings.Contains(arg, "=") && !slices.Contains(server.EnvKeys, arg) {
			server.EnvKeys = append(server.EnvKeys, arg)
		}
	}
	for _, values := range []map[string]string{server.Env, server.Headers} {
		for name, value := range values {
			values[name] = expand(value, false)
		}
	}
	return err
}

var (
	launchers = []string{"npx", "bunx", "pnpm", "dlx", "yarn", "uvx", "uv", "pipx", "tool", "run", "node", "deno", "bun", "python", "python3", "docker", "podman", "go"}
	// The flags of launchers whose value is not the server's name.
	valueFlags = []string{"-e", "--env", "-v", "--volume", "--mount", "--name", "--network", "--from", "--with", "--python", "--directory"}
	fillers    = []string{"mcp", "server", "www", "api", "com", "index", "main", "dist", "build", "src", "modelcontextprotocol", "js", "py", "exe"}
)

// guessID finds the word that sets a server apart in its package name or host.
func guessID(server model.Server) string {
	var parts []string // the most telling last
	if address, err := url.Parse(server.URL); err == nil && server.URL != "" {
		if web.IsLoopback(address.Hostname()) {
			return "localhost"
		}
		parts = strings.Split(address.Hostname(), ".")
		parts = parts[:max(len(parts)-1, 1)]
	}
	words := append([]string{server.Command}, server.Args...)
	for i, word := range words {
		if parts == nil && !slices.Contains(launchers, path.Base(word)) && !strings.HasPrefix(word, "-") && (i == 0 || !slices.Contains(valueFlags, words[i-1])) {
			parts = strings.FieldsFunc(strings.TrimPrefix(word, "@"), func(r rune) bool { return r == '/' || r == '\\' })
		}
	}
	for _, part := range slices.Backward(parts) {
		if version := strings.IndexAny(part, "@:="); version >= 0 {
			part = part[:version]
		}
		pieces := names.Words(strings.ToLower(part))
		if pieces = slices.DeleteFunc(pieces, func(piece string) bool { return slices.Contains(fillers, piece) }); len(pieces) > 0 {
			return strings.Join(pieces, "-")
		}
	}
	return "server"
}
