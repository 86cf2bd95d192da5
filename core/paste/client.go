package paste

import (
	"slices"
	"strings"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
)

// clientSnippet is the JSON that an agent client's `mcp add-json` or `--add-mcp` carries, or "".
func clientSnippet(args []string) string {
	object := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "{") })
	var name string
	switch {
	case object < 1:
		return ""
	case args[0] == "--add-mcp":
		name = jsonrpc.String(jsonrpc.Get([]byte(args[object]), "name"))
	case args[0] == "mcp" && args[1] == "add-json":
		name = args[object-1]
	default:
		return ""
	}
	return "{" + string(jsonrpc.Quote(name)) + ":" + args[object] + "}"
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
		case id == "" && env != nil && joined: // -e takes several
			env = append(env, word)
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
