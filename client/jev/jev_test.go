package jev

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/services"
)

func start(t *testing.T) (Client, *services.Server, *services.Clock) {
	server, clock := services.TypeSafe(t), &services.Clock{}
	t.Setenv("PATCHBAY_JEV_BASE_URL", server.URL)
	client, err := New(services.TypeSafeKey, clock)
	if err != nil {
		t.Fatal(err)
	}
	return client, server, clock
}

var questions = map[string]model.Question{
	"bad":  {Type: model.Noul, Instructions: "Something is broken"},
	"team": model.ChoiceOf("Who fixes it?", []string{"build", "web"}),
	"harm": {Type: model.Score, Instructions: "How bad?", Criteria: []byte(`["none","some","total"]`)},
}

func TestAskPutsEveryQuestionInOneCall(t *testing.T) {
	client, server, _ := start(t)
	reply, err := client.Ask(t.Context(), Latest, []byte(`"The build is red."`), questions)
	if err != nil {
		t.Fatal(err)
	}
	if a := reply.Answers; *a["bad"].Noul != 0.97 || a["team"].Choice != "build" || *a["harm"].Score != 2 || len(server.Calls("")) != 1 {
		t.Errorf("got %+v", reply)
	}
	if math.Abs(reply.Cost.USD-0.000042) > 1e-12 || reply.Cost.String() != "jev-1.13.0: 1,000 tokens in, 8 out, $0.000042" {
		t.Errorf("cost %v", reply.Cost)
	}

	server.Script("systemone", services.Reply(200, `{"answers":{"bad":{"type":"noul"},"team":{"choice":"sales"},"harm":{"score":3},"extra":{"noul":1}},
		"usage":{"input_tokens":null,"output_tokens":null}}`))
	if reply, err = client.Ask(t.Context(), Latest, []byte(`""`), questions); err != nil || len(reply.Answers) != 0 {
		t.Errorf("answers that fit no question gave %+v, %v", reply, err)
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		want   string
		calls  int
	}{
		"too long":      {services.Reply(400, `{"detail":{"error_type":"max_tokens_exceeded"}}`), "too long for Jev", 1},
		"too long, 422": {services.Reply(422, `{"detail":{"error_type":"max_tokens_exceeded"}}`), "too long for Jev", 1},
		"unknown model": {services.Reply(400, `{"detail":{"error_type":"x","message":"no such model"}}`, "x-typesafe-request-id", "r1"), "no such model, request r1", 1},
		"wrong key":     {services.Reply(401, `{"error":{"message":"bad `+services.TypeSafeKey+`"}}`), "rejected the key (HTTP 401: bad [redacted])", 1},
		"no header":     {services.Reply(403, ""), "keys set TYPESAFE_API_KEY", 1},
		"invalid":       {services.Reply(422, `{"detail":[{"loc":["body","state"],"msg":"required"}]}`), "body.state: required", 1},
		"not JSON":      {services.Reply(200, "<html>"), "not in the form of its API", 1},
		"rate limit":    {services.Reply(429, `{"error":"slow down"}`), "HTTP 429: slow down", 3},
		"overloaded":    {services.Reply(529, "overloaded"), "HTTP 529: overloaded", 3},
		"timeout":       {services.Reply(408, ""), "HTTP 408", 3},
		"no answer":     {services.Drop, "no answer from TypeSafe", 3},
	} {
		client, server, _ := start(t)
		server.Script("systemone", services.Times(5, c.answer)...)
		_, err := client.Ask(t.Context(), Latest, []byte(`""`), questions)
		if err == nil || !strings.Contains(model.Explain(err), c.want) || len(server.Calls("")) != c.calls {
			t.Errorf("%s: %v after %d calls", name, err, len(server.Calls("")))
		}
	}
}

func TestRetryWaitsAsAsked(t *testing.T) {
	client, server, clock := start(t)
	server.Script("systemone", services.Reply(429, "", "retry-after-ms", "1500"), services.Reply(503, "", "Retry-After", "3600"))
	if _, err := client.Ask(t.Context(), Latest, []byte(`""`), questions); err != nil {
		t.Fatal(err)
	}
	if s := clock.Sleeps(); len(s) != 2 || s[0] != 1500*time.Millisecond || s[1] < 750*time.Millisecond || s[1] > time.Second {
		t.Errorf("slept %v", s)
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	client, server, clock := start(t)
	for _, question := range []model.Question{
		{Type: "essay"}, model.ChoiceOf("?", []string{"a", "a"}), {Type: model.Score, Criteria: []byte(`[1,2,3,4,5,6,7,8,9,10,11]`)},
	} {
		if _, err := client.Ask(t.Context(), Latest, []byte(`""`), map[string]model.Question{"q": question}); !model.Is(err, model.Usage) {
			t.Errorf("%+v: %v", question, err)
		}
	}
	if _, err := New("two canaries", clock); err == nil || strings.Contains(model.Explain(err), "canar") {
		t.Errorf("a malformed key gave %v", err)
	}
	t.Setenv("PATCHBAY_JEV_BASE_URL", "http://jev.example")
	if _, err := New("key", clock); err == nil || len(server.Calls("")) != 0 {
		t.Errorf("an unencrypted address gave %v", err)
	}
}
