package toolset

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNamesFollowTheOrgFormat(t *testing.T) {
	for _, test := range [][3]string{
		{"docs", "search.pages", "mcp__docs__search_pages"},
		{"docs", "café/🔍 v2", "mcp__docs__caf_____v2"},
		{"github", "list_repository_security_advisories_for_an_organization", "mcp__github__list_repository_security_advisories_for_an_o_039cb0"},
		{"cloudflare-docs", "workers.observability.query_logs_by_script_name_and_time", "mcp__cloudflare-docs__workers_observability_query_logs_by_d06643"},
		{"docs", strings.Repeat("a", 53), "mcp__docs__" + strings.Repeat("a", 53)},
		{"docs", strings.Repeat("a", 54), "mcp__docs__" + strings.Repeat("a", 46) + "_10d9ef"},
	} {
		id, tool, want := test[0], []string{test[1]}, test[2]
		if got := ForModel.Names(id, tool, nil)[0]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := ForConnector.Names(id, tool, nil)[0]; "mcp__"+id+"__"+got != want {
			t.Errorf("for one connector: got %s, want the end of %s", got, want)
		}
	}
}

func TestNamesAreSafeDistinctAndIndependentOfOrder(t *testing.T) {
	safe := regexp.MustCompile(`^[A-Za-z0-9_-]{1,49}$`)
	long := strings.Repeat("i", 50)
	ids := []string{"a", "a_", long + "1", long + "2"}
	rapid.Check(t, func(t *rapid.T) {
		seen := map[string]bool{}
		for _, id := range ids {
			tools := rapid.SliceOfNDistinct(rapid.StringMatching(`(x{45})?[_.aé]{1,3}`), 1, 12, rapid.ID).Draw(t, "tools")
			names, shuffled := ForGateway.Names(id, tools, ids), rapid.Permutation(tools).Draw(t, "order")
			for i, name := range ForGateway.Names(id, shuffled, ids) {
				if !safe.MatchString(name) || seen[name] || !strings.HasPrefix(name, ForGateway.Prefix(id)) || name != names[slices.Index(tools, shuffled[i])] {
					t.Fatalf("%s of %s is %s", shuffled[i], id, name)
				}
				seen[name] = true
			}
		}
	})
}
