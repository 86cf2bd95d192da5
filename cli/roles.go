package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
)

func newRolesCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roles",
		Short: "Say which connectors and skills an agent gets",
		Example: `  patchbay roles add qa --mcp playwright
  patchbay roles show qa
  patchbay serve --role qa`,
	}
	cmd.AddCommand(newRolesListCmd(e), newRolesShowCmd(e), newRolesAddCmd(e), newRolesSetCmd(e), newRolesRemoveCmd(e), newRolesPromptCmd(e))
	return cmd
}

func newRolesListCmd(e *env) *cobra.Command {
	return e.withDaemonFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the roles, with their model, connectors and skills",
		RunE: func(cmd *cobra.Command, _ []string) error {
			roles, err := fetch(cmd.Context(), e, "/roles", func() ([]model.Role, error) {
				_, s, err := e.loadOrg(cmd.Context())
				if err != nil {
					return nil, err
				}
				return s.Roles, nil
			})
			if err != nil {
				return err
			}
			return printList(e, roles, "No roles yet. Make one with `patchbay roles add ID`.", roleCells)
		},
	})
}

func roleCells(role model.Role) []string {
	return []string{role.ID, cmp.Or(role.Model, "-"), "mcp: " + listOrDash(role.MCP), "skills: " + listOrDash(role.Skills)}
}

func newRolesShowCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show a role's reads, writes, missing keys and cost in tokens",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeRoles()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, s, err := e.loadOrg(cmd.Context())
			if err != nil {
				return err
			}
			role, err := s.Role(args[0])
			if err != nil {
				return err
			}
			summary := o.Summary(s, role)
			if e.json {
				return e.printJSON(struct {
					model.Role
					org.RoleSummary
				}{role, summary})
			}
			e.printSummary(role, summary)
			return nil
		},
	}
}

func (e *env) printSummary(role model.Role, summary org.RoleSummary) {
	counts := func(access org.Access) string {
		return plain.Count(access.Reads, "read") + ", " + plain.Count(access.Writes, "write") + ", " + plain.Tokens(access.Tokens)
	}
	var rows [][]string
	for _, part := range summary.Connectors {
		row := []string{part.ID, counts(part.Access), ""}
		if part.Err != nil {
			row[1] = part.Err.Error()
		} else if !part.Listed {
			row[1] = "not listed yet: patchbay mcp test " + part.ID
		}
		if len(part.MissingKeys) > 0 {
			row[2] = "missing " + strings.Join(part.MissingKeys, ", ")
		}
		rows = append(rows, row)
	}
	total := plain.Count(len(summary.Connectors), "connector")
	if summary.Unlisted == 0 {
		total += ", " + counts(summary.Access)
	} else if summary.Unlisted < len(summary.Connectors) {
		total += ", at least " + counts(summary.Access)
	}
	e.print("%s: %s", role.ID, total)
	e.printColumns(rows)
	e.print("skills: %s", listOrDash(role.Skills))
}

func newRolesAddCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add ID",
		Short:   "Create a role",
		Example: `  patchbay roles add qa --mcp playwright,notes --description "Tests in a browser"`,
		Args:    cobra.ExactArgs(1),
	}
	given := e.roleFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := e.openOrg(cmd.Context())
		if err != nil {
			return err
		}
		return e.printRole(o.AddRole(cmd.Context(), args[0], given()))
	}
	return cmd
}

func newRolesSetCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set ID",
		Short: "Change a role's connectors or skills",
		Example: `  patchbay roles set qa --mcp playwright,notes   replace the list
  patchbay roles set qa --add-mcp github         add to it
  patchbay roles set qa --skills ''              empty a list`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeRoles()),
	}
	given := e.roleFlags(cmd)
	add := cmd.Flags().StringArray("add-mcp", nil, "add the connectors `A,B` to the list")
	drop := cmd.Flags().StringArray("drop-mcp", nil, "take the connectors `A,B` off the list")
	addSkills := cmd.Flags().StringArray("add-skills", nil, "add the skills `A,B` to the list")
	dropSkills := cmd.Flags().StringArray("drop-skills", nil, "take the skills `A,B` off the list")
	completeFlag(cmd, "add-skills", e.completeSkills())
	completeFlag(cmd, "drop-skills", e.completeSkills())
	completeFlag(cmd, "add-mcp", e.completeConnectors())
	completeFlag(cmd, "drop-mcp", e.completeConnectors())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.ContainsFunc([]string{"mcp", "add-mcp", "drop-mcp", "skills", "add-skills", "drop-skills", "description"}, cmd.Flags().Changed) {
			return usagef("say what to change: --mcp or --skills, their --add- and --drop- forms, or --description")
		}
		o, err := e.openOrg(cmd.Context())
		if err != nil {
			return err
		}
		change := given()
		change.AddMCP, change.DropMCP = commaList(*add), commaList(*drop)
		change.AddSkills, change.DropSkills = commaList(*addSkills), commaList(*dropSkills)
		return e.printRole(o.SetRole(cmd.Context(), args[0], change))
	}
	return cmd
}

// roleFlags adds the flags of a role's fields, and returns a function that says which were given.
func (e *env) roleFlags(cmd *cobra.Command) func() org.RoleEdit {
	flags := cmd.Flags()
	mcp := flags.StringArray("mcp", nil, "the role's connectors, as `A,B`")
	skills := flags.StringArray("skills", nil, "the role's skills, as `A,B`")
	description := flags.String("description", "", "what the role is for, as `TEXT`")
	completeFlag(cmd, "mcp", e.completeConnectors())
	completeFlag(cmd, "skills", e.completeSkills())
	return func() (change org.RoleEdit) {
		if flags.Changed("mcp") {
			change.MCP = new(commaList(*mcp))
		}
		if flags.Changed("skills") {
			change.Skills = new(commaList(*skills))
		}
		if flags.Changed("description") {
			change.Description = description
		}
		return change
	}
}

func (e *env) printRole(role model.Role, err error) error {
	if err != nil {
		return err
	}
	return e.printResult(role, "%s", strings.Join(roleCells(role), "  "))
}

func newRolesRemoveCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "rm ID",
		Aliases:           []string{"remove"},
		Short:             "Remove a role",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeRoles()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			if err := o.RemoveRole(cmd.Context(), args[0]); err != nil {
				return err
			}
			return e.printResult(model.Removed{Removed: true}, "removed %s", args[0])
		},
	}
}
