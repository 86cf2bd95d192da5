package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
)

// issueFlags are the flags that create and replace share.
type issueFlags struct {
	workspace, role, expires string
	writes, reads            []string
	consent, save            bool
	replaces                 model.Connection
}

func (f *issueFlags) add(e *env, cmd *cobra.Command) {
	e.workspaceFlag(cmd, &f.workspace)
	flags := cmd.Flags()
	flags.StringVar(&f.role, "role", "", "the role `R` whose tools a local key reaches (default: "+model.DefaultRole+")")
	flags.StringArrayVar(&f.writes, "write", nil, "allow the write `OP`; repeat for more. With none the key is read only")
	flags.StringArrayVar(&f.reads, "read", nil, "on Masheev, also allow the query `OP` that a write needs")
	flags.StringVar(&f.expires, "expires", "", "how long the key lasts, as `DAYS`: 1d, 7d or 30d (default: 7d, or as long as the key that it replaces)")
	flags.BoolVar(&f.consent, "consent", false, "agree that the agent and its provider receive the data")
	flags.BoolVar(&f.save, "save", false, "also keep the key in the vault")
	completeFlag(cmd, "role", e.completeRoles())
	completeFlag(cmd, "expires", cobra.FixedCompletions([]string{"1d", "7d", "30d"}, cobra.ShellCompDirectiveNoFileComp))
}

func newConnectionsCreateCmd(e *env) *cobra.Command {
	var flags issueFlags
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Issue an agent key, and print it once",
		Example: "  patchbay connections create triage --role support --expires 1d\n" +
			"  patchbay connections create setup --workspace acme --write knowledge.create --consent",
		Args: cobra.ExactArgs(1),
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			w, err := c.Workspaces.Find(cmd.Context(), flags.workspace)
			if err != nil {
				return err
			}
			review, err := e.consentTo(cmd, c, w, args[0], flags)
			if err != nil {
				return err
			}
			return e.issue(cmd, c, review, flags.save)
		}),
	}
	flags.add(e, cmd)
	return cmd
}

func newConnectionsReplaceCmd(e *env) *cobra.Command {
	var flags issueFlags
	cmd := &cobra.Command{
		Use:               "replace NAME|ID",
		Short:             "Revoke an agent key and issue another of the same name",
		Long:              "Revoke an agent key and issue another of the same name, with fresh consent.\nThe new key gets only the writes that you name now.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnections,
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			w, old, err := c.Find(cmd.Context(), flags.workspace, args[0])
			if err == nil {
				err = connection.CheckReplace(old)
			}
			if err != nil {
				return err
			}
			if dropped := slices.DeleteFunc(slices.Clone(old.Writes), func(id string) bool { return slices.Contains(flags.writes, id) }); len(dropped) > 0 {
				e.note("The old key could also run %s. To keep one, name it with --write.", strings.Join(dropped, ", "))
			}
			flags.replaces, flags.role, flags.save = old, cmp.Or(flags.role, old.Role), flags.save || old.SavedAs != ""
			review, err := e.consentTo(cmd, c, w, old.Name, flags)
			if err != nil {
				return err
			}
			if _, err := c.Revoke(cmd.Context(), w, old); err != nil {
				return err
			}
			e.note("Revoked the old key.")
			return e.issue(cmd, c, review, flags.save)
		}),
	}
	flags.add(e, cmd)
	return cmd
}

// consentTo shows exactly what would be granted, and returns it once the person has agreed.
func (e *env) consentTo(cmd *cobra.Command, c *connection.Connections, w model.Workspace, name string, flags issueFlags) (connection.Review, error) {
	const needsConsent = "pass --consent to agree to this grant"
	expires := cmp.Or(flags.expires, strconv.Itoa(connection.LifetimeOf(flags.replaces)))
	days, err := strconv.Atoi(strings.TrimSuffix(strings.ToLower(expires), "d"))
	if err != nil || !slices.Contains(connection.Lifetimes(), days) {
		return connection.Review{}, usagef("--expires takes 1d, 7d or 30d, not %q", flags.expires)
	}
	if err := connection.CheckName(name); err != nil {
		return connection.Review{}, usagef("%w", err)
	}
	offer, err := c.Offer(cmd.Context(), w, flags.role)
	if err == nil && flags.replaces.ID == "" {
		err = offer.CheckFree(name)
	}
	if err != nil {
		return connection.Review{}, err
	}
	for _, warning := range offer.Warnings {
		e.note("warning: %s", warning)
	}
	review, err := offer.Review(connection.Request{Name: name, Days: days, Writes: flags.writes, Reads: flags.reads, Replaces: flags.replaces})
	if err != nil {
		return review, err
	}
	e.showReview(review)
	if !flags.consent {
		agreed, err := e.confirm(cmd.Context(), "Consent, and issue the key?", needsConsent)
		if err != nil {
			return review, err
		}
		if !agreed {
			return review, errors.New("no key was issued")
		}
	}
	if flags.save {
		err = c.Keys.Ready(cmd.Context())
	}
	return review, err
}

func (e *env) showReview(review connection.Review) {
	grant, where := review.Connection, review.Workspace.Slug
	if grant.Role != "" {
		where += ", role " + grant.Role
	}
	reads := "every query that the workspace permits"
	if len(grant.Reads) > 0 || review.Workspace.Local() {
		reads = cmp.Or(strings.Join(grant.Reads, ", "), "none")
	}
	// The writes stand next to the question, where a long list of reads cannot scroll them away.
	e.note("Name       %s\nWorkspace  %s\nReads      %s\nWrites     %s\nExpires    in %s\n\n%s\n",
		grant.Name, where, reads, cmp.Or(strings.Join(grant.Writes, ", "), "none: read only"), plain.Count(review.Days, "day"), review.Sharing())
}

func (e *env) issue(cmd *cobra.Command, c *connection.Connections, review connection.Review, save bool) error {
	issued, err := c.Issue(cmd.Context(), review, true)
	if lost, ok := errors.AsType[*connection.LostError](err); ok && e.interactive() && len(lost.Orphans) > 0 {
		return e.offerToRevoke(cmd, c, review.Workspace, lost)
	}
	if err != nil {
		return err
	}
	// The key goes out before anything else can fail.
	if e.json {
		err = e.printJSON(issued.IssuedKey)
	} else {
		_, err = fmt.Fprintln(e.stdout, plain.Line(issued.Key))
	}
	if err != nil {
		return model.Errorf(model.AnswerLost, "the key was issued, but could not be printed: %w", err).
			WithFix("revoke it: patchbay connections revoke %s --workspace %s", issued.ID, review.Workspace.Slug)
	}
	if save {
		name, err := c.Save(cmd.Context(), issued)
		if err != nil {
			return fmt.Errorf("the key was issued and printed, but not saved: %w", err)
		}
		e.note("Saved in the vault as %s.", name)
	}
	e.note("The key is shown this once. For an agent client's configuration: patchbay connections config %s --workspace %s", issued.ID, review.Workspace.Slug)
	return nil
}

func (e *env) offerToRevoke(cmd *cobra.Command, c *connection.Connections, w model.Workspace, lost *connection.LostError) error {
	e.note("%s.", lost.Error())
	for _, orphan := range lost.Orphans {
		if agreed, err := e.confirm(cmd.Context(), "Revoke the orphan "+orphan.ID+"?", ""); err != nil || !agreed {
			return lost
		}
		if err := e.revoke(cmd, c, w, orphan); err != nil {
			return err
		}
	}
	return model.Errorf(model.AnswerLost, "the orphan is revoked, and no key was issued").WithFix("run the command again")
}
