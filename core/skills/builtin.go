package skills

import (
	"embed"
	"strings"

	"patchbay/base/model"
	"patchbay/store/skilldir"
)

//go:embed builtin/*.md
var builtinFiles embed.FS

func builtins() []model.FoundSkill {
	var found []model.FoundSkill
	for _, id := range builtinIDs() {
		text, _ := builtinText(id)
		doc := skilldir.Parse(id, []byte(text))
		found = append(found, model.FoundSkill{ID: id, Name: doc.Name, Description: doc.Description, Body: doc.Body})
	}
	return found
}

func builtinIDs() []string { return []string{"higgsfield", "higgsfield-app"} }

func builtinText(id string) (string, error) {
	text, err := builtinFiles.ReadFile("builtin/" + id + ".md")
	if err != nil {
		return "", model.Errorf(model.NotFound, "there is no built-in skill %q", id).WithFix("choose %s", strings.Join(builtinIDs(), " or "))
	}
	return string(text), nil
}
