package model

// Skill is a set of instructions in the org's skills folder.
type Skill struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Path        string            `json:"path"` // of the SKILL.md
	Roles       []string          `json:"roles"`
	Content     string            `json:"content,omitempty"` // the whole SKILL.md, when one skill was asked for
	Omitted     []string          `json:"omitted,omitempty"` // files that adding it left out
	WhyOmitted  map[string]string `json:"-"`
	Warning     string            `json:"warning,omitempty"` // what is wrong with the file
	Body        string            `json:"-"`                 // Content without its frontmatter
	Tokens      int               `json:"-"`                 // an estimate of what its body costs a model
}

// SkillSource says where skills come from.
type SkillSource string

// The four sources of skills.
const (
	FromRepo    SkillSource = "repo"
	FromFolder  SkillSource = "folder"
	FromInline  SkillSource = "inline"
	FromBuiltin SkillSource = "builtin"
)

// SkillRequest asks for skills to be added. It is the body of POST /skills.
type SkillRequest struct {
	Source  SkillSource `json:"source"`
	Repo    string      `json:"repo,omitempty"`
	Path    string      `json:"path,omitempty"`    // inside the repository, or the absolute path of the folder
	IDs     []string    `json:"ids,omitempty"`     // only these, of a repository or folder
	ID      string      `json:"id,omitempty"`      // inline and built in
	Content string      `json:"content,omitempty"` // inline
	Replace bool        `json:"replace,omitempty"` // built in
}

// SkipReason says why a skill was not added.
type SkipReason string

// The reasons to skip a skill.
const (
	SkipExists     SkipReason = "exists"
	SkipInvalidID  SkipReason = "invalid_id"
	SkipSymlink    SkipReason = "symlink"
	SkipTooLarge   SkipReason = "too_large"
	SkipCopyFailed SkipReason = "copy_failed"
	SkipNotFound   SkipReason = "not_found"
)

// SkippedSkill is a skill that was not added.
type SkippedSkill struct {
	ID     string     `json:"id"`
	Reason SkipReason `json:"reason"`
	Detail string     `json:"-"` // the reason in words
}

// AddedSkills is the outcome of a SkillRequest.
type AddedSkills struct {
	Added   []Skill        `json:"added"`
	Skipped []SkippedSkill `json:"skipped"`
}

// FoundSkill is a skill in a repository or folder, not yet added.
type FoundSkill struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Path        string        `json:"path"`              // its folder in the repository
	Warning     string        `json:"warning,omitempty"` // why it cannot be added, or what is wrong with the file
	Body        string        `json:"-"`
	Skipped     *SkippedSkill `json:"-"` // set if it cannot be added
}

// FoundSkills is what a repository or folder holds.
type FoundSkills struct {
	Repo   string       `json:"repo"`
	Skills []FoundSkill `json:"skills"`
}

// SkillRepo is a repository of skills that patchbay offers.
type SkillRepo struct {
	Repo        string `json:"repo"`
	Name        string `json:"name"`
	Vendor      string `json:"vendor"`
	Description string `json:"description"`
	Path        string `json:"path,omitempty"`
}
