package plugin

import (
	"fmt"
	"testing"

	"patchbay/base/model"
	"patchbay/core/toolset"
)

func describe(t *testing.T, way *Way, mcp, programs []string) string {
	t.Helper()
	grant, err := way.Grant(mcp, programs)
	if err != nil {
		t.Fatal(err)
	}
	var tools []model.Tool
	if source := grant.Tools(toolset.Funcs{}); source != nil {
		tools, _ = source.Tools(t.Context())
	}
	return fmt.Sprint(grant.Connectors, model.ToolNames(tools, func(tool model.Tool) bool { return tool.Read }),
		model.ToolNames(tools, func(tool model.Tool) bool { return !tool.Read }))
}

const (
	apiWay     = "[notes] [higgsfield_api_status] [higgsfield_api_generate higgsfield_api_cancel higgsfield_api_upload]"
	accountWay = "[notes higgsfield] [] [higgsfield_upload]"
)

func TestATaskGetsExactlyOneWay(t *testing.T) {
	r := newRig(t)
	for _, c := range [][3]string{
		{ModeAuto, "a:b", apiWay}, {ModeAuto, "", accountWay},
		{ModeAccount, "a:b", accountWay}, {ModeAccount, "", accountWay},
		{ModeAPI, "a:b", apiWay}, {ModeAPI, "", apiWay},
	} {
		r.key = c[1]
		way := r.tools.Way(func() (string, error) { return c[0], nil })
		for _, got := range []string{describe(t, way, []string{"notes", HiggsfieldID}, nil), describe(t, way, []string{"notes"}, []string{"read", HiggsfieldID})} {
			if got != c[2] {
				t.Errorf("mode %s with key %q: %s", c[0], c[1], got)
			}
		}
	}
	if r.reads != 0 {
		t.Errorf("the vault was opened %d times", r.reads)
	}
}

func TestTheWayIsSettledOnceAndOnlyWhenNeeded(t *testing.T) {
	r, reads := newRig(t), 0
	way := r.tools.Way(func() (string, error) {
		reads++
		return ModeAuto, nil
	})
	if got := describe(t, way, []string{"notes"}, []string{"read"}); got != "[notes] [] []" || reads != 0 {
		t.Errorf("a role without Higgsfield got %s after %d reads of the settings", got, reads)
	}
	for range 2 {
		if got := describe(t, way, []string{"notes", HiggsfieldID}, nil); got != apiWay || reads != 1 {
			t.Errorf("got %s after %d reads of the settings", got, reads)
		}
		r.key = ""
	}
}
