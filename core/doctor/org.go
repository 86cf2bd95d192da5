package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/core/skills"
)

func (e *exam) files(context.Context) string {
	s := e.snapshot
	for _, problem := range s.Problems {
		e.addProblem(Fault, problem)
	}
	for _, c := range s.Connectors {
		if secrets := org.FindSecrets(c); len(secrets) > 0 {
			refusal := model.AsError(secrets[0].Refusal())
			finding := e.addProblem(Fault, &model.Problem{Path: s.Path(c.ID), Message: refusal.Message, Fix: refusal.Fix + "; replace the secret if the file was ever shared"})
			finding.Code, finding.Connector = refusal.Code, c.ID
		} else if err := org.Check(c); err != nil {
			e.addAt(Warning, s.Path(c.ID), err)
		}
		if err := org.CheckSecure(c.Server); err != nil {
			e.addAt(Fault, s.Path(c.ID), err)
		}
	}
	all, err := skills.List(e.org)
	if err != nil {
		e.add(Fault, "skills", err)
	}
	for _, skill := range all {
		if skill.Warning != "" {
			e.addDoubtful(skill)
		}
	}
	for _, role := range s.Roles {
		role.Skills = nil // they have just been read, or are gone and among the problems above
		if _, err := skills.Prompt(e.org.Dir, role); err != nil {
			e.addAt(Fault, s.RolePath(role.ID), err)
		}
	}
	if _, err := os.Stat(filepath.Join(e.org.Dir, "org.yaml")); err != nil && len(s.Connectors)+len(s.Roles)+len(s.Problems)+len(all) == 0 {
		// A check of the wrong folder must not pass in CI.
		e.add(Fault, home.Short(e.org.Dir), model.Errorf(model.NotFound, "this folder holds no org").WithFix("name the folder that holds catalog/ and roles/"))
	}
	return fmt.Sprintf("%s, %s, %s in %s", plain.Count(len(s.Connectors), "connector"), plain.Count(len(s.Roles), "role"), plain.Count(len(all), "skill"), home.Short(e.org.Dir))
}

// addDoubtful records a skill's warning, as a fault if it keeps a role from being briefed.
func (e *exam) addDoubtful(skill model.Skill) {
	message := strings.TrimLeft(strings.TrimPrefix(skill.Warning, skill.Path), ": ")
	level, problem := Warning, &model.Problem{Path: skill.Path, Message: message, Fix: "correct the file"}
	if len(skill.Roles) > 0 {
		if _, err := skills.Brief(e.org.Dir, model.Role{Skills: []string{skill.ID}}); err != nil {
			level, problem.Fix = Fault, "correct the file, or take the skill off "+strings.Join(skill.Roles, ", ")
		}
	}
	e.addProblem(level, problem)
}

// addAt records err as a finding in the file at path.
func (e *exam) addAt(level Level, path string, err error) {
	failure := model.AsError(err)
	e.addProblem(level, &model.Problem{Path: path, Message: failure.Message, Fix: cmp.Or(failure.Fix, "correct the file")})
}

func (e *exam) addProblem(level Level, problem *model.Problem) *Finding {
	place := home.Short(problem.Path)
	if inside, ok := strings.CutPrefix(problem.Path, e.org.Dir+string(filepath.Separator)); ok {
		place = inside
	}
	if problem.Line > 0 {
		place += fmt.Sprint(":", problem.Line)
	}
	finding := e.add(level, place, model.Errorf(model.Conflict, "%s", problem.Message).WithFix("%s", problem.Fix))
	finding.File = problem.Path
	return finding
}

func (e *exam) trust(context.Context) string {
	for _, change := range e.snapshot.Waiting {
		level, effect := Warning, "changed outside patchbay, and its last approved version runs"
		if change.New {
			level, effect = Fault, "came from outside patchbay, and does not run until you approve it"
		}
		e.add(level, change.ID, model.Errorf(model.Untrusted, "this %s %s", change.Kind, effect).WithFix("patchbay trust"))
	}
	if !e.snapshot.Guarded {
		return "the org is not under git, so edits apply at once"
	}
	return "the org is under git, with " + plain.Count(len(e.snapshot.Waiting), "change") + " to approve"
}

func (e *exam) settings(context.Context) string {
	settings, err := e.org.Settings()
	if problem, ok := errors.AsType[*model.Problem](err); ok {
		e.addProblem(Fault, problem)
	} else if err != nil {
		e.add(Fault, "daemon.yaml", err).File = e.org.Home.Settings
	}
	for _, path := range []string{settings.Listen.TLSCert, settings.Listen.TLSKey} {
		if _, err := os.Stat(path); path != "" && err != nil {
			e.addProblem(Fault, &model.Problem{Path: e.org.Home.Settings, Message: "listen.tls: " + err.Error(), Fix: "correct the path"})
		}
	}
	return home.Short(e.org.Home.Settings)
}
