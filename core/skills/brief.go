package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
	"patchbay/core/toolset"
	"patchbay/store/skilldir"
)

const (
	// MaxInstructions is where some agent clients cut a server's instructions, in bytes.
	MaxInstructions = 2048
	// ReadTool fetches a skill that the instructions only name.
	ReadTool = "read_skill"
)

// Briefing is a role's skills, in the role's order, in the forms that reach a model.
type Briefing struct{ skills []lesson }

type lesson struct{ id, description, body string }

func (l lesson) text() string { return "## Skill: " + l.id + "\n" + l.body }

// Brief reads the skills of a role. Beside an error it still returns those that could be read.
func Brief(orgDir string, role model.Role) (Briefing, error) {
	var briefing Briefing
	var failures []error
	for _, id := range role.Skills {
		data, err := read(skilldir.In(orgDir), id)
		if err != nil {
			failures = append(failures, fmt.Errorf("role %s: %w", role.ID, err))
			continue
		}
		doc := skilldir.Parse(id, data)
		briefing.skills = append(briefing.skills, lesson{id, doc.Description, doc.Body})
	}
	return briefing, errors.Join(failures...)
}

// Prompt is all that a model is told for a role: its system prompt, then each skill.
func Prompt(orgDir string, role model.Role) (string, error) {
	system, err := systemPrompt(orgDir, role)
	if err != nil {
		return "", err
	}
	briefing, err := Brief(orgDir, role)
	return strings.TrimSpace(system + "\n\n" + join(briefing.skills)), err
}

// systemPrompt reads nothing outside the org, so that a pull cannot send a private file to a model.
func systemPrompt(orgDir string, role model.Role) (string, error) {
	if role.SystemPrompt == "" {
		return "", nil
	}
	name := filepath.FromSlash(strings.ReplaceAll(role.SystemPrompt, `\`, "/"))
	data, err := readInside(orgDir, name)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return "", model.Errorf(model.BadRequest, "role %s: cannot read its system_prompt %s: %w", role.ID, plain.Cut(plain.Line(name), 80), err).
			WithFix("system_prompt is the path of a Markdown file inside the org, such as prompts/%s.md", role.ID)
	}
	text, err := decode(fmt.Sprintf("role %s: its system_prompt %s", role.ID, plain.Line(name)), data)
	return strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), err
}

func readInside(dir, name string) ([]byte, error) {
	if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return web.ReadBody(file, model.MaxOrgFileBytes)
}

func join(skills []lesson) string {
	texts := make([]string, len(skills))
	for i, skill := range skills {
		texts[i] = skill.text()
	}
	return strings.Join(texts, "\n\n")
}

// Instructions gives the skills in at most MaxInstructions bytes. Those that
// do not fit whole are in an index, for the model to fetch with ReadTool.
func (b Briefing) Instructions() string {
	if whole := join(b.skills); len(whole) <= MaxInstructions {
		return whole
	}
	const lead = "This role has skills: instructions that you are to follow. " +
		"Before work that one of these fits, fetch it with the " + ReadTool + " tool.\n"
	for _, descriptionWidth := range []int{300, 120, 50, 0} {
		room := MaxInstructions - len(lead) - len(index(b.skills, descriptionWidth))
		if room < 0 {
			continue
		}
		var whole, named []lesson
		for _, skill := range b.skills {
			if extra := len(skill.text()) + len("\n\n") - len(index([]lesson{skill}, descriptionWidth)); extra <= room {
				whole, room = append(whole, skill), room-extra
			} else {
				named = append(named, skill)
			}
		}
		return strings.TrimSpace(lead + index(named, descriptionWidth) + "\n" + join(whole))
	}
	return fmt.Sprintf("This role has %d skills: instructions that you are to follow. Call the %s tool with no id "+
		"to list them, and fetch each one that fits the work.", len(b.skills), ReadTool)
}

func index(skills []lesson, descriptionWidth int) string {
	var out strings.Builder
	for _, skill := range skills {
		out.WriteString("- " + skill.id)
		if descriptionWidth > 0 && skill.description != "" {
			out.WriteString(": " + plain.Cut(skill.description, descriptionWidth))
		}
		out.WriteString("\n")
	}
	return out.String()
}

// Tools is a source that has ReadTool if Instructions refers to it, and else no tool.
func (b Briefing) Tools() toolset.Funcs {
	if len(join(b.skills)) <= MaxInstructions {
		return nil
	}
	tool := model.NewTool(ReadTool, "Fetch the whole text of one of this role's skills, to follow it. With no id, list them.", model.Reads,
		`{"type":"object","properties":{"id":{"type":"string","description":"The skill's id"}}}`)
	type input struct {
		ID string `json:"id"`
	}
	return toolset.Funcs{toolset.Typed(tool, func(_ context.Context, in input, _ model.Caller) (model.Result, error) {
		if in.ID == "" {
			return model.TextResult(index(b.skills, 300)), nil
		}
		skill, err := b.find(in.ID)
		if err != nil {
			return model.ErrorResult(model.AsError(err).WithFix("call %s with no id to list them", ReadTool)), nil
		}
		return model.TextResult(skill.text()), nil
	})}
}

func (b Briefing) find(id string) (lesson, error) {
	at := slices.IndexFunc(b.skills, func(skill lesson) bool { return skill.id == id })
	if at < 0 {
		return lesson{}, model.Errorf(model.NotFound, "this role has no skill %q", id)
	}
	return b.skills[at], nil
}

// Prompts defines an MCP prompt for each skill, named by its id.
func (b Briefing) Prompts() []json.RawMessage {
	type prompt struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
	}
	prompts := make([]json.RawMessage, len(b.skills))
	for i, skill := range b.skills {
		prompts[i] = model.JSON(prompt{skill.id, skill.description})
	}
	return prompts
}

// GetPrompt is the result of prompts/get for one of Prompts, or model.NotFound.
func (b Briefing) GetPrompt(name string) (json.RawMessage, error) {
	skill, err := b.find(name)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"description":%s,"messages":[{"role":"user","content":{"type":"text","text":%s}}]}`,
		model.JSON(skill.description), model.JSON(skill.text())), nil
}
