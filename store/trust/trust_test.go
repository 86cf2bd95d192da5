package trust

import (
	"os"
	"path/filepath"
	"testing"

	"patchbay/base/model"
)

func TestVersion1Opens(t *testing.T) {
	a, err := Read("testdata/v1.json")
	if err != nil || a.Servers["docs"].Target() != "docs-server --stdio" || a.Roles["qa"].MCP[0] != "docs" || a.Providers["local"].BaseURL == "" {
		t.Fatalf("got %+v, %v", a, err)
	}
}

func TestADamagedRecordApprovesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	for text, newer := range map[string]bool{`{"version":1,"servers":{"a":{},"b":`: false, `{"servers":null}`: false, `{"version":2}`: true} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if a, err := Read(path); newer != model.Is(err, model.Conflict) || !newer && (a.Servers == nil || len(a.Servers) > 0) {
			t.Errorf("%s gave %+v, %v", text, a, err)
		}
	}
}
