package cli

import (
	"cmp"
	"context"
	"io"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/core/skills"
	"patchbay/ui/markdown"
)

const widestText = 100

func newSkillsCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "Manage the instructions that roles give to a model"}
	cmd.AddCommand(newSkillsListCmd(e), newSkillsShowCmd(e), newSkillsDiscoverCmd(e), newSkillsAddCmd(e), newSkillsRmCmd(e))
	return cmd
}

func newSkillsListCmd(e *env) *cobra.Command {
	return e.withDaemonFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List every skill, and the roles that use it",
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := fetch(cmd.Context(), e, "/skills", func() ([]model.Skill, error) {
				o, err := e.openOrg(cmd.Context())
				if err != nil {
					return nil, err
				}
				return skills.List(o)
			})
			if err != nil {
				return err
			}
			defer e.warnOfSkills(list...)
			return printList(e, list, "No skills yet. `patchbay skills discover` lists the repositories on offer.", func(skill model.Skill) []string {
				if len(skill.Roles) == 0 {
					return []string{skill.ID, skill.Description, "no role uses it"}
				}
				return []string{skill.ID, skill.Description, "roles: " + strings.Join(skill.Roles, ", ")}
			})
		},
	})
}

func (e *env) warnOfSkills(list ...model.Skill) {
	for _, skill := range list {
		if skill.Warning != "" {
			e.note("warning: %s", skill.Warning)
		}
	}
}

func (e *env) completeSkills() cobra.CompletionFunc {
	return e.complete(func(o *org.Org, _ *org.Snapshot, _ []string) (ids []string) {
		list, _ := skills.List(o)
		for _, skill := range list {
			ids = append(ids, described(skill.ID, skill.Description))
		}
		return ids
	})
}

func newSkillsShowCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show a skill: styled on a terminal, and its SKILL.md in a pipe",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeSkills(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			skill, err := skills.Get(o, args[0])
			if err != nil {
				return err
			}
			defer e.warnOfSkills(skill)
			switch {
			case e.json:
				return e.printJSON(skill)
			case !isTerminal(e.stdout):
				_, err = io.WriteString(e.stdout, skill.Content)
				return err
			}
			e.print("%s  %s  roles: %s\n%s\n", skill.ID, plain.Tokens(skill.Tokens), listOrDash(skill.Roles), home.Short(skill.Path))
			_, err = lipgloss.Fprintln(e.stdout, markdown.Render(skill.Body, min(cmp.Or(e.width(), widestText), widestText)))
			return err
		},
	}
}

func newSkillsDiscoverCmd(e *env) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "discover [REPO]",
		Short:   "List a repository's skills without adding any, or the repositories on offer",
		Example: "  patchbay skills discover\n  patchbay skills discover anthropics/skills --path skills",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return printList(e, skills.Repos(), "", func(repo model.SkillRepo) []string {
					return []string{strings.TrimSuffix(repo.Repo+"/"+repo.Path, "/"), repo.Vendor, repo.Description}
				})
			}
			request, err := skills.RequestFor(args[0], dir)
			if err != nil {
				return err
			}
			found, err := skills.Survey(cmd.Context(), request)
			if err != nil {
				return err
			}
			if len(found.Skills) == 0 && !e.json {
				return skills.NoneIn(args[0])
			}
			if e.json {
				return e.printJSON(found)
			}
			return printList(e, found.Skills, "", func(skill model.FoundSkill) []string {
				if skill.Warning != "" {
					e.note("warning: %s: %s", skill.Path, skill.Warning)
				}
				return []string{skill.ID, skill.Path, skill.Description}
			})
		},
	}
	cmd.Flags().StringVar(&dir, "path", "", "look only in this `FOLDER` of the repository")
	return cmd
}

type skillsAddFlags struct {
	dir                              string
	ids                              []string
	folder, builtin, inline, replace bool
}

func newSkillsAddCmd(e *env) *cobra.Command {
	var flags skillsAddFlags
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Add skills from a repository, a folder, stdin or patchbay's own",
		Long: "Add skills. SOURCE is owner/repo[/path], an https:// or file:// URL, or a folder that starts with . / or ~. " +
			"Every folder in it that holds a SKILL.md is copied into the org. A skill that exists is never overwritten.",
		Example: "  patchbay skills add anthropics/skills/skills\n" +
			"  patchbay skills add github.com/anthropics/skills --path skills --id pdf --id docx\n" +
			"  patchbay skills add ~/my-skills\n  patchbay skills add --folder my-skills\n" +
			"  patchbay skills add review --inline < review.md\n  patchbay skills add higgsfield --builtin",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.request(cmd.Context(), e, args[0])
			if err != nil {
				return err
			}
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			result, err := skills.Add(cmd.Context(), o, request, func(step string) {
				if isTerminal(e.stderr) && strings.HasPrefix(step, "cloning") {
					e.note("%s", step)
				}
			})
			if err != nil {
				return err
			}
			return e.reportSkills(args[0], result)
		},
	}
	cmd.Flags().StringVar(&flags.dir, "path", "", "take only this `FOLDER` of the source")
	cmd.Flags().StringSliceVar(&flags.ids, "id", nil, "take only the skill with this `ID` (repeat for more)")
	cmd.Flags().BoolVar(&flags.folder, "folder", false, "SOURCE is a folder, also with no ./ in front")
	cmd.Flags().BoolVar(&flags.builtin, "builtin", false, "SOURCE is a skill that comes with patchbay: higgsfield or higgsfield-app")
	cmd.Flags().BoolVar(&flags.inline, "inline", false, "SOURCE is the id of a new skill, whose SKILL.md comes on stdin")
	cmd.Flags().BoolVar(&flags.replace, "replace", false, "with --builtin, rewrite the SKILL.md of a skill that exists")
	cmd.MarkFlagsMutuallyExclusive("folder", "builtin", "inline")
	return cmd
}

func (f skillsAddFlags) request(ctx context.Context, e *env, source string) (model.SkillRequest, error) {
	switch {
	case f.replace && !f.builtin:
		return model.SkillRequest{}, usagef("--replace works only with --builtin").WithFix("take the skill out first, with `patchbay skills rm`")
	case (f.builtin || f.inline) && (f.dir != "" || len(f.ids) > 0):
		return model.SkillRequest{}, usagef("--path and --id work only with a repository or a folder")
	case f.builtin:
		return model.SkillRequest{Source: model.FromBuiltin, ID: source, Replace: f.replace}, nil
	case f.inline && isTerminal(e.stdin):
		return model.SkillRequest{}, usagef("--inline reads the skill from stdin").WithFix("patchbay skills add %s --inline < SKILL.md", source)
	case f.inline:
		// Enough for a file at the limit in UTF-16. Add refuses what is over it.
		content, err := e.readHead(ctx, 4<<20)
		return model.SkillRequest{Source: model.FromInline, ID: source, Content: content}, err
	case f.folder && !skills.IsFolder(source):
		source = "./" + source
	}
	request, err := skills.RequestFor(source, f.dir)
	request.IDs = f.ids
	return request, err
}

func (e *env) reportSkills(source string, result model.AddedSkills) error {
	found := len(result.Added) > 0
	for _, skipped := range result.Skipped {
		found = found || skipped.Reason != model.SkipNotFound
	}
	var err error
	if e.json {
		err = e.printJSON(result)
	} else {
		for _, skill := range result.Added {
			e.print("added %s  %s", skill.ID, skill.Path)
			for _, name := range skill.Omitted {
				e.print("  omitted %s (%s)", plain.Line(name), skill.WhyOmitted[name])
			}
		}
		for _, skipped := range result.Skipped {
			e.print("skipped %s (%s)", plain.Line(skipped.ID), skipped.Reason)
			e.note("  %s", plain.Line(skipped.Detail))
		}
	}
	e.warnOfSkills(result.Added...)
	switch {
	case len(result.Skipped) > 0 && !found:
		return model.Errorf(model.NotFound, "%s has no skill with such an id", source).WithFix("`patchbay skills discover` lists what a source has")
	case !found:
		return skills.NoneIn(source)
	case len(result.Added) > 0 && len(result.Added[0].Roles) == 0 && isTerminal(e.stdout):
		e.note("A skill is not used until a role lists it: patchbay roles set %s --add-skills %s", model.DefaultRole, result.Added[0].ID)
	}
	return err
}

func newSkillsRmCmd(e *env) *cobra.Command {
	var detach bool
	cmd := &cobra.Command{
		Use:               "rm ID",
		Short:             "Delete a skill's folder",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeSkills(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err == nil {
				err = skills.Remove(cmd.Context(), o, args[0], detach)
			}
			if err != nil {
				return err
			}
			return e.printResult(map[string]bool{"removed": true}, "removed %s", args[0])
		},
	}
	cmd.Flags().BoolVar(&detach, "detach", false, "take it off the roles that use it first")
	return cmd
}
