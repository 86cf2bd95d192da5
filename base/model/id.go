package model

import (
	"slices"
	"strings"
)

// CheckID refuses what is not an org id: letters, digits, -, _ and :, starting with a letter or digit.
func CheckID(id string) error {
	if id == "" {
		return Errorf(BadRequest, "the id is empty").WithFix("give one such as github")
	}
	for i, r := range id {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		if !alphanumeric && (i == 0 || !strings.ContainsRune("-_:", r)) {
			return Errorf(BadRequest, "%q is not a valid id", id).WithFix("use letters, digits, - and _, starting with a letter or digit")
		}
	}
	return nil
}

// CheckConnectorID also refuses what cannot be part of a tool's name, and the reserved ids.
func CheckConnectorID(id string) error {
	switch {
	case strings.Contains(id, ":") || strings.Contains(id, "__"):
		return Errorf(BadRequest, "an mcp id may not contain : or __ (%q)", id).WithFix("pick another id")
	case slices.Contains([]string{"patchbay", "shibaox", "graphify"}, strings.ToLower(id)):
		return Errorf(BadRequest, "the id %q is reserved", id).WithFix("pick another id")
	}
	return CheckID(id)
}
