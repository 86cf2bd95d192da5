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
		connectors, left, err = agents.ReadSnippet(text)
	} else {
		var connector model.Connector
		connector, err = readLine(text)
		connectors = []model.Connector{connector}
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

// clean drops what comes along from a page: a code fence, a prompt sign, odd spaces and line ends.
func clean(text string) string {
	text = strings.TrimSpace(strings.NewReplacer("\ufeff", "", "\u00a0", " ", "\r\n", "\n").Replace(text))
	if strings.HasPrefix(text, "```") {
		_, text, _ = strings.Cut(text, "\n")
		text = strings.TrimSuffix(text, "```")
	}
	return strings.TrimPrefix(strings.TrimSpace(text), "$ ")
}

func readLine(text string) (model.Connector, error) {
	if !isAddress(text) && strings.Contains(strings.ReplaceAll(text, "\\\n", ""), "\n") {
		return model.Connector{}, model.Errorf(model.BadRequest, "this is more than one command").WithFix("paste only the line that starts the server")
	}
	server, err := Server(text)
	if err != nil {
		return model.Connector{}, err
	}
	id := ""
	if len(server.Args) > 2 && server.Args[0] == "mcp" && server.Args[1] == "add" {
		if id, server, err = readAddCommand(server.Args[2:]); err != nil {
			return model.Connector{}, err
		}
	}
	if err := expandAsShell(&server); err != nil {
		return model.Connector{}, err
	}
	return model.Connector{ID: cmp.Or(id, guessID(server)), Server: server}, nil
}

// readAddCommand reads the arguments of an agent client's own `mcp add`, which many READMEs give.
func readAddCommand(args []string) (id string, server model.Server, err error) {
	var env, headers, target []string
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		flag, value, joined := strings.Cut(word, "=")
		takesValue := slices.Contains([]string{"-e", "--env", "-H", "--header", "--url", "-t", "--transport", "-s", "--scope"}, flag)
		if takesValue && !joined && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch {
		case word == "--":
			target, args = append(target, args...), nil
		case flag == "-e" || flag == "--env":
			env = append(env, value)
		case flag == "-H" || flag == "--header":
			headers = append(headers, value)
		case flag == "--url":
			target = []string{value}
		case takesValue:
		case strings.HasPrefix(word, "-"):
			return "", server, model.Errorf(model.BadRequest, "the flag %s of `mcp add` is not known", flag).WithFix("paste only the server's command or address")
		case id == "":
			id = word
		case isAddress(word):
			target = []string{word}
		default:
			target, args = append([]string{word}, args...), nil
		}
	}
	if len(target) > 0 && isAddress(target[0]) {
		server, err = remote(target[0], headers)
	} else {
		server, err = local(env, target)
	}
	return id, server, err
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
			parts = strings.Split(strings.TrimPrefix(word, "@"), "/")
		}
	}
	for _, part := range slices.Backward(parts) {
		if version := strings.IndexAny(part, "@:="); version >= 0 {
			part = part[:version]
		}
		pieces := strings.FieldsFunc(strings.ToLower(part), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		if pieces = slices.DeleteFunc(pieces, func(piece string) bool { return slices.Contains(fillers, piece) }); len(pieces) > 0 {
			return strings.Join(pieces, "-")
		}
	}
	return "server"
}
