package splice

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkApplyLarge(b *testing.B) {
	prompt := `{"display": "` + strings.Repeat(`Please fix the test in \"parser.go\".\n`, 12) + `", "timestamp": 1767225600000}`
	history := strings.Repeat(prompt+",\n", 500_000/len(prompt)) + prompt
	var projects []string
	for i := range 100 {
		projects = append(projects, fmt.Sprintf(`"/project-%d": {"history": [%s]}`, i, history))
	}
	doc, err := Parse([]byte(`{"projects": {`+strings.Join(projects, ",\n")+"}}"), JSON)
	for b.Loop() {
		if err == nil {
			_, err = doc.Apply(Change{Path: Path{"mcpServers", "a"}, Value: []byte(`{}`)})
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}
