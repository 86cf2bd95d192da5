package plugin

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/services"
)

const (
	id      = services.RequestID
	submits = "POST /acme/fox"
	polls   = "/status"
	cancels = "/cancel"
	fox     = `{"model_path":"acme/fox","input":{"prompt":"a fox"}`
)

func refuse(status int, detail string) http.HandlerFunc {
	return services.Reply(status, `{"detail":`+detail+`}`)
}

func TestGenerateOutcomes(t *testing.T) {
	type answers = []http.HandlerFunc
	running, down := services.Job("in_progress", ""), refuse(500, `"down"`)
	mayExist := []string{"error:", "may or may not exist", "do not submit it again", "ask the user"}
	for name, c := range map[string]struct {
		args           string
		submit, cancel http.HandlerFunc
		poll           answers
		want           []string
		polls, cancels int
	}{
		"submit 500":       {submit: down, want: mayExist},
		"submit 503":       {submit: refuse(503, `"model disabled"`), want: mayExist},
		"submit no answer": {submit: services.Drop, want: mayExist},
		"submit no id":     {submit: services.Reply(200, `{"status":"queued"}`), want: mayExist},
		"submit odd id":    {submit: services.Reply(200, `{"request_id":"../files"}`), want: mayExist},
		"submit 401":       {submit: refuse(401, `"Invalid credentials"`), want: []string{"error:", "rejected the API key", "Plugins → Higgsfield"}},
		"submit 403":       {submit: refuse(403, `"no"`), want: []string{"error:", "add credits", "replace the key"}},
		"submit 400":       {submit: refuse(400, `"too many"`), want: []string{"error:", "HTTP 400: too many", "at once"}},
		"submit 404":       {submit: services.Reply(404, `{"message":"no model"}`), want: []string{"error:", "HTTP 404: no model"}},
		"submit 422": {submit: refuse(422, `[{"loc":["body","prompt"],"msg":"Field required","type":"missing"}]`),
			want: []string{"error:", "HTTP 422: body.prompt: Field required"}},
		"submit 423":      {submit: services.Reply(423, strings.Repeat("x", 900)), want: []string{"HTTP 423: " + strings.Repeat("x", 400) + "…"}},
		"submit redirect": {submit: services.Reply(307, "", "Location", "/acme/fox"), want: []string{"error:", "HTTP 307"}},
		"submit echoes secrets": {submit: refuse(400, `"`+services.HiggsfieldKey+` hf-secret-canary-5678 https://s3.example/x?`+services.Signature+`"`),
			want: []string{"[redacted] [redacted] [redacted]"}},

		"no wait":   {args: `,"wait":false`, want: []string{`{"request_id":"` + id + `","status":"queued"}`}},
		"completed": {polls: 1, want: []string{`{"request_id":"` + id + `","status":"completed","images":["` + services.ImageURL + `"],"audio":[]}`}},
		"video and audio": {poll: answers{services.Job("completed", `,"video":{"url":"v?s=1"},"audio":{"url":"a"},"audios":[{"url":"a"},{"url":"b"}]`)},
			polls: 1, want: []string{`"images":[],"video":"v?s=1","audio":["a","b"]}`}},
		"failed":         {poll: answers{services.Job("failed", `,"error":{"code":7}`)}, polls: 1, want: []string{`"status":"failed"`, `"error":"{\"code\":7}"`}},
		"nsfw":           {poll: answers{services.Job("nsfw", "")}, polls: 1, want: []string{`"status":"nsfw"`}},
		"canceled":       {poll: answers{services.Job("canceled", "")}, polls: 1, want: []string{`"status":"canceled"`}},
		"unknown status": {poll: answers{services.Job("warming_up", "")}, polls: 2, want: []string{`"status":"completed"`}},
		"poll 401":       {poll: answers{refuse(401, `"no"`)}, polls: 1, want: []string{"error:", id, "replace the key", StatusTool, "do not submit it again"}},
		"poll 403":       {poll: answers{refuse(403, `"no"`)}, polls: 1, want: []string{"error:", id, "credits", StatusTool, "do not submit it again"}},
		"five failed polls": {poll: answers{down, refuse(404, `""`), refuse(429, `""`), services.Drop, services.Reply(200, "<html>")},
			polls: 5, want: []string{`{"request_id":"` + id + `","status":"unknown","note":`}},
		"a success resets the count": {poll: slices.Concat(services.Times(4, down), answers{running}, services.Times(4, down)),
			polls: 10, want: []string{`"status":"completed"`}},
		"deadline": {args: `,"timeout_s":12`, poll: services.Times(9, running), polls: 4, cancels: 1,
			want: []string{`{"request_id":"` + id + `","status":"canceled_by_timeout"`, "confirmed the cancel"}},
		"deadline, cancel refused": {args: `,"timeout_s":12`, poll: services.Times(9, running), cancel: refuse(400, `"already processing"`), polls: 4, cancels: 1,
			want: []string{`"status":"canceled_by_timeout"`, "refused the cancel (HTTP 400: already processing)", "be billed"}},
		"deadline, cancel unanswered": {args: `,"timeout_s":12`, poll: services.Times(9, running), cancel: services.Drop, polls: 4, cancels: 1,
			want: []string{`"status":"canceled_by_timeout"`, "not confirmed", "be billed"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.server.Script(submits, c.submit)
			r.server.Script(polls, c.poll...)
			r.server.Script(cancels, c.cancel)
			wantAll(t, r.call(t.Context(), GenerateTool, fox+c.args+"}"), c.want...)
			r.wantCalls(submits, 1)
			r.wantCalls(polls, c.polls)
			r.wantCalls(cancels, c.cancels)
		})
	}
}

func TestGenerateKeepsItsSchedule(t *testing.T) {
	r := newRig(t)
	r.server.Script(polls, services.Times(100, services.Job("queued", ""))...)
	r.clock.OnSleep = func() {
		if len(r.logged) == 0 || r.logged[0].Ref != id || r.logged[0].Outcome != model.OutcomeSubmitted {
			t.Errorf("waiting began with %v in Activity", r.logged)
		}
	}
	wantAll(t, r.call(t.Context(), GenerateTool, `{"model_path":" /acme/fox/ ","input":{"seed":9223372036854775805}}`), "canceled_by_timeout")

	sleeps, total := r.clock.Sleeps(), time.Duration(0)
	for i, sleep := range sleeps {
		total += sleep
		want := []float64{2, 3, 4.5, 6.75, 10}[min(i, 4)]
		if ratio := sleep.Seconds() / want; ratio > 1.2 || ratio < 0.8 && i < len(sleeps)-1 {
			t.Errorf("sleep %d is %v, want about %v s", i, sleep, want)
		}
	}
	if total != 600*time.Second || sleeps[5] == sleeps[6] {
		t.Errorf("slept %v in %v, want 600 s with jitter", total, sleeps)
	}
	r.wantCalls(polls, len(sleeps))
	if len(r.progress) != len(sleeps) || r.progress[1].Progress <= r.progress[0].Progress || !strings.Contains(r.progress[0].Message, id) {
		t.Errorf("progress: %v", r.progress)
	}
	if sent := r.server.Calls(submits)[0]; sent.Body != `{"seed":9223372036854775805}` || sent.Header.Get("Authorization") != "Key "+services.HiggsfieldKey {
		t.Errorf("submitted %+v", sent)
	}
}

// stillClock never lets a wait run out.
type stillClock struct{ *services.Clock }

func (c stillClock) Sleep(ctx context.Context, _ time.Duration) error {
	c.OnSleep()
	<-ctx.Done()
	return ctx.Err()
}

func TestAJobThatIsAcceptedAfterTheCallerLeftIsRecordedAndCancelled(t *testing.T) {
	for _, rest := range []string{"}", `,"wait":false}`} {
		r := newRig(t)
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		noticed := make(chan struct{})
		r.tools.Clock, r.clock.OnSleep = stillClock{r.clock}, sync.OnceFunc(func() { close(noticed) })
		r.server.Script(submits, func(w http.ResponseWriter, request *http.Request) {
			leave()
			select {
			case <-noticed:
			case <-request.Context().Done():
			}
			services.Reply(200, `{"request_id":"`+id+`"}`)(w, request)
		})
		wantAll(t, r.call(ctx, GenerateTool, fox+rest), "error: ", id, "confirmed the cancel")
		r.wantCalls(submits, 1)
		r.wantCalls(cancels, 1)
		if len(r.logged) == 0 || r.logged[0].Ref != id {
			t.Errorf("Activity has %+v", r.logged)
		}
	}
}

func TestACallerThatHasLeftSubmitsNothing(t *testing.T) {
	r := newRig(t)
	ctx, leave := context.WithCancel(t.Context())
	leave()
	wantAll(t, r.call(ctx, GenerateTool, fox+"}"), "nothing was submitted")
	r.wantCalls(submits, 0)
}

func TestCallerCancels(t *testing.T) {
	for name, c := range map[string]struct {
		during  string
		cancel  http.HandlerFunc
		want    []string
		cancels int
	}{
		"while asleep":     {want: []string{id, "confirmed the cancel"}, cancels: 1},
		"during a poll":    {during: polls, want: []string{id, "confirmed the cancel"}, cancels: 1},
		"and is refused":   {cancel: refuse(400, `"running"`), want: []string{id, "be billed"}, cancels: 1},
		"while submitting": {during: submits, want: []string{"interrupted", "may or may not exist", "ask the user"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ctx, leave := context.WithCancel(t.Context())
			defer leave()
			r.server.Script(cancels, c.cancel)
			if c.during == "" {
				r.clock.OnSleep = leave
			} else {
				r.server.Script(c.during, func(w http.ResponseWriter, request *http.Request) {
					leave()
					services.Hang(w, request)
				})
			}
			_, err := r.tools.APITools().Call(ctx, model.Call{Tool: GenerateTool, Args: []byte(fox + "}")})
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			wantAll(t, model.Explain(err), c.want...)
			r.wantCalls(submits, 1)
			r.wantCalls(cancels, c.cancels)
			if warned := len(r.warnings) > 0; warned != (c.cancel != nil || c.during == submits) {
				t.Errorf("warnings: %q", r.warnings)
			}
		})
	}
}

func TestStoppingCancelsAJobWhoseCallerStillWaits(t *testing.T) {
	r := newRig(t)
	r.tools.Stopping, r.clock.OnSleep = context.WithCancel(t.Context())
	r.server.Script(polls, services.Hang)
	wantAll(t, r.call(t.Context(), GenerateTool, fox+"}"), "error:", id, "confirmed the cancel")
}

func TestOnceStoppingOnlyAJobThatNobodyWaitsForIsSubmitted(t *testing.T) {
	r := newRig(t)
	stopping, stop := context.WithCancel(t.Context())
	stop()
	r.tools.Stopping = stopping
	wantAll(t, r.call(t.Context(), GenerateTool, fox+"}"), "nothing was submitted")
	r.wantCalls("POST", 0)
	wantAll(t, r.call(t.Context(), GenerateTool, fox+`,"wait":false}`), services.RequestID)
	r.wantCalls("POST", 1)
}

func TestBadInputSendsNothing(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"", "fox", "requests/1/cancel", "files/generate-upload-url", "/files/x", "a/../files/x", "a/b?x=1", "a//b",
		"A/b", "a/b#c", "a/%2e%2e", "https://other.example/a/b", `a/b\n/c`} {
		wantAll(t, r.call(t.Context(), GenerateTool, `{"model_path":"`+path+`","input":{}}`), "error: model_path must look like")
	}
	wantAll(t, r.call(t.Context(), GenerateTool, `{"model_path":"a/b"}`), "error: input must be")
	wantAll(t, r.call(t.Context(), GenerateTool, `{"model_path":"a/b","input":"fox"}`), "error: input must be")
	for _, seconds := range []string{"0", "9.9", "901"} {
		wantAll(t, r.call(t.Context(), GenerateTool, fox+`,"timeout_s":`+seconds+"}"), "error: timeout_s must be from 10 to 900")
	}
	for _, tool := range []string{StatusTool, CancelTool} {
		wantAll(t, r.call(t.Context(), tool, `{"request_id":"../../a/b"}`), "error: request_id must be")
	}
	r.key = "canary-without-a-colon"
	wantAll(t, r.call(t.Context(), GenerateTool, fox+"}"), "error:", "id:secret")
	r.key = ""
	wantAll(t, r.call(t.Context(), GenerateTool, fox+"}"), "error:", "Connect API key", "open.higgsfield.ai/api-keys")
	r.wantCalls("", 0)
}

func TestStatusAndCancel(t *testing.T) {
	r := newRig(t)
	request := `{"request_id":"` + id + `"}`
	wantAll(t, r.call(t.Context(), StatusTool, request), `"status":"completed"`, services.ImageURL)
	wantAll(t, r.call(t.Context(), StatusTool, `{"request_id":"other"}`), "error:", "HTTP 404")
	wantAll(t, r.call(t.Context(), CancelTool, request), `{"request_id":"`+id+`","canceled":true}`)
	r.server.Script(cancels, services.Reply(400, strings.Repeat("x", 300)), services.Drop)
	wantAll(t, r.call(t.Context(), CancelTool, request), `"canceled":false`, "HTTP 400: "+strings.Repeat("x", 200)+"…", "be billed")
	wantAll(t, r.call(t.Context(), CancelTool, request), "error:", "be billed")
	r.key = "replaced:key"
	wantAll(t, r.call(t.Context(), StatusTool, request), "error:", "rejected the API key")
}
