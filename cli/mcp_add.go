package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/org"
)

type addFlags struct {
	connector            model.Connector
	headers, env         []string
	keys, tools, roles   []string
	replace, moveSecrets bool
}

func newMCPAddCmd(e *env) *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add ID (--url URL | --command PROGRAM)",
		Short: "Add a connector, or replace one",
		Long: "Write a connector to the catalog, and put it on the roles named.\n" +
			"An org never holds a secret: store one with `patchbay keys set NAME`, and write ${NAME} in single quotes.",
		Example: `  patchbay mcp add fetch --command uvx --arg mcp-server-fetch --tool fetch --role assistant
  patchbay mcp add memory --command npx --arg=-y --arg @modelcontextprotocol/server-memory
  patchbay mcp add github --url https://api.githubcopilot.com/mcp/ \
    --header 'Authorization=Bearer ${GH_TOKEN}' --role assistant`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := f.request(cmd, args[0])
			if err != nil {
				return err
			}
			return e.addConnector(cmd.Context(), request, f.moveSecrets)
		},
	}
	flags, server := cmd.Flags(), &f.connector.Server
	flags.SortFlags = false
	flags.StringVar(&server.URL, "url", "", "the `URL` of an http server")
	flags.StringArrayVar(&f.headers, "header", nil, "a header, as `NAME=VALUE`; ${KEY} in it is expanded")
	flags.StringArrayVar(&server.BearerCommand, "bearer-command", nil, "one `ARG` of a command that prints the bearer token")
	flags.StringVar(&server.Command, "command", "", "the `PROGRAM` of a stdio server")
	flags.StringArrayVar(&server.Args, "arg", nil, "one `ARG` of the program; write --arg=-y for one with a dash")
	flags.StringArrayVar(&f.env, "env", nil, "a variable, as `NAME=VALUE`; ${KEY} in it is expanded")
	flags.StringArrayVar(&f.keys, "key", nil, "the `NAME` of a key that the server needs")
	flags.BoolVar(&server.KeysInArgs, "keys-in-args", false, "expand ${KEY} in arguments, where other programs can see it")
	flags.StringArrayVar(&f.tools, "tool", nil, "allow this `TOOL`; without any, every tool is allowed")
	flags.StringArrayVar(&f.roles, "role", nil, "give it to this `ROLE`; with --replace, to no other")
	flags.StringVar(&f.connector.Description, "description", "", "what it is for, as `TEXT` of up to 200 characters")
	flags.IntVar(&server.TimeoutMS, "timeout", model.DefaultTimeoutMS, "the limit in `MS` for the start and for each call")
	flags.BoolVar(&f.replace, "replace", false, "overwrite the entry with this id")
	flags.BoolVar(&f.moveSecrets, "move-secrets", false, "move a literal secret to the vault instead of refusing it")
	completeFlag(cmd, "role", e.completeRoles())
	completeFlag(cmd, "key", e.completeKeys())
	completeFlag(cmd, "tool", e.completeTools())
	return cmd
}

func (f *addFlags) request(cmd *cobra.Command, id string) (request org.AddRequest, err error) {
	given, server := cmd.Flags().Changed, &f.connector.Server
	if given("url") == given("command") {
		return request, usagef("give exactly one of --url (an http server) and --command (a stdio server)")
	}
	kind, misplaced := "--command", []string{"header", "bearer-command"}
	if server.Transport = model.Stdio; given("url") {
		server.Transport, kind, misplaced = model.HTTP, "--url", []string{"arg", "env", "keys-in-args"}
	}
	for _, flag := range misplaced {
		if given(flag) {
			return request, usagef("--%s does not go with %s", flag, kind)
		}
	}
	// A path may hold a space; a bare name followed by more is a whole command line.
	if program, _, more := strings.Cut(strings.TrimSpace(server.Command), " "); more && !strings.ContainsAny(program, `/\`) {
		return request, usagef("--command takes the program alone, since no shell splits it").
			WithFix("give each argument as --arg, and one with a dash as --arg=-y")
	}
	if server.TimeoutMS < 1 {
		return request, usagef("--timeout must be 1 or more milliseconds")
	}
	if server.Headers, err = namedValues("--header", f.headers); err != nil {
		return request, err
	}
	if server.Env, err = namedValues("--env", f.env); err != nil {
		return request, err
	}
	if server.Tools, err = toolNames(cmd, f.tools); err != nil {
		return request, err
	}
	f.connector.ID, server.EnvKeys = id, commaList(f.keys)
	request = org.AddRequest{Connector: f.connector, Replace: f.replace, KeepTools: !given("tool")}
	if given("role") {
		request.Roles = commaList(f.roles)
	}
	return request, nil
}

// namedValues splits each NAME=VALUE at its first =. Its error does not repeat one, which may hold a secret.
func namedValues(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, usagef("%s takes NAME=VALUE", flag)
		}
		values[name] = value
	}
	return values, nil
}

func (e *env) addConnector(ctx context.Context, request org.AddRequest, moveSecrets bool) error {
	o, err := e.openOrg(ctx)
	if err != nil {
		return err
	}
	switch lifted, secrets := org.LiftSecrets(request.Connector, nil); {
	case len(secrets) > 0 && moveSecrets:
		if request.Connector, secrets, err = o.MoveSecrets(ctx, request); err != nil {
			return err
		}
		for _, secret := range secrets {
			e.note("moved the secret in %s to the vault as %s", secret.Where, secret.Key)
		}
	case len(secrets) > 0:
		// Any other fault comes first, so that nobody stores a key for an entry that would be refused anyway.
		request.Connector = lifted
		if err := o.CheckAdd(request); err != nil {
			return err
		}
		refusal := model.AsError(secrets[0].Refusal())
		return refusal.WithFix("%s\n     or run this again with --move-secrets, which does both", refusal.Fix)
	}
	row, err := o.Add(ctx, request)
	if err != nil {
		return err
	}
	if err := e.printConnector(row); err != nil {
		return err
	}
	e.adviseOn(row)
	return nil
}

func (e *env) printConnector(row model.ConnectorRow) error {
	cells := slices.DeleteFunc(connectorCells(row), func(cell string) bool { return cell == "" })
	return e.printResult(row, "%s", strings.ReplaceAll(strings.Join(cells, "  "), "\n", " "))
}

// adviseOn says on stderr what a new connector allows, and what it still needs.
func (e *env) adviseOn(row model.ConnectorRow) {
	if row.Tools.All() {
		e.note("Every tool is allowed, writes too. To allow only the reads: patchbay mcp allow %s --reads", row.ID)
	}
	for _, key := range row.MissingKeys() {
		e.note("It needs a key: patchbay keys set %s", key)
	}
	if len(row.Roles) == 0 {
		e.note("No agent gets it until a role lists it: patchbay roles set %s --add-mcp %s", model.DefaultRole, row.ID)
	}
	if err := org.CheckSecure(row.Server); err != nil {
		e.note("warning: it will not connect: %s", model.Explain(err))
	}
}
