package plain

import (
	"fmt"
	"strings"
)

// Some lists items with commas, and only counts those past the first most: "a, b and 3 more".
func Some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
