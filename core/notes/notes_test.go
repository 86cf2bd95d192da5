package notes

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
)

func call(t *testing.T, dirs home.Dirs, tool, arguments string) string {
	t.Helper()
	result, err := Source(dirs).Call(t.Context(), model.Call{Tool: tool, Args: []byte(arguments)})
	if err != nil {
		t.Error(err)
	}
	return model.ResultText(result)
}

func TestANoteIsWrittenFoundAndDeleted(t *testing.T) {
	dirs := home.At(t.TempDir())
	for _, step := range [][3]string{
		{"list_notes", `{}`, "Welcome"},
		{"write_note", `{"title":" Atlas ","text":"a server"}`, "Saved Atlas."},
		{"append_note", `{"title":"atlas","text":"in Oslo"}`, "Saved"},
		{"read_note", `{"title":"ATLAS"}`, "a server\nin Oslo"},
		{"search_notes", `{"query":"oslo"}`, `{"notes":[{"title":"Atlas","preview":"a server"`},
		{"write_note", `{"title":"Atlas"}`, "needs a title"},
		{"delete_note", `{"title":"Atlas"}`, "Deleted"},
		{"read_note", `{"title":"Atlas"}`, "there is no note"},
	} {
		if got := call(t, dirs, step[0], step[1]); !strings.Contains(got, step[2]) {
			t.Errorf("%s %s: got %s", step[0], step[1], got)
		}
	}
}

func TestAgentsThatWriteAtOnceLoseNothing(t *testing.T) {
	dirs := home.At(t.TempDir())
	var agents sync.WaitGroup
	for i := range 20 {
		agents.Go(func() { call(t, dirs, "append_note", fmt.Sprintf(`{"title":"log","text":"line %d"}`, i)) })
	}
	agents.Wait()
	if got := call(t, dirs, "read_note", `{"title":"log"}`); strings.Count(got, "line") != 20 {
		t.Errorf("got %s", got)
	}
}

func TestFormatOneOpens(t *testing.T) {
	if got := call(t, home.At("testdata/v1"), "read_note", `{"title":"deploy"}`); got != "Run the checks first." {
		t.Errorf("got %s", got)
	}
}
