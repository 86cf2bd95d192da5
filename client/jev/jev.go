// Package jev asks TypeSafe's typed model.
package jev

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/clock"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

const (
	// KeyName is the key that TypeSafe's API takes.
	KeyName = "TYPESAFE_API_KEY"
	// Latest is the model's moving name.
	Latest = "jev-latest"

	attemptTimeout   = 10 * time.Second
	retries          = 2
	usdPerInputToken = 0.042 / 1_000_000
)

// Client calls TypeSafe's API with one key.
type Client struct {
	base, key string
	clock     clock.Clock
}

// New checks the key's form and the address, and sends nothing.
func New(key string, c clock.Clock) (Client, error) {
	base, err := web.ServiceURL("PATCHBAY_JEV_BASE_URL", "https://api.typesafe.ai")
	return Client{base, key, c}, cmp.Or(err, web.CheckToken(KeyName, key))
}

// Ask puts all the questions about state, a JSON string, object or array, in one call.
// An answer that does not fit its question is left out.
func (c Client) Ask(ctx context.Context, modelName string, state json.RawMessage, questions map[string]model.Question) (model.JevReply, error) {
	if len(questions) == 0 {
		return model.JevReply{}, model.Errorf(model.Usage, "there is no question to ask")
	}
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		if problem := flaw(questions[name]); problem != "" {
			return model.JevReply{}, model.Errorf(model.Usage, "question %q: %s", name, problem)
		}
	}
	body, err := c.post(ctx, model.JSON(struct {
		Model     string                    `json:"model"`
		State     json.RawMessage           `json:"state"`
		Questions map[string]model.Question `json:"questions"`
	}{modelName, state, questions}))
	if err != nil {
		return model.JevReply{}, err
	}
	var answers model.JevReply
	if json.Unmarshal(body, &answers) != nil || answers.Answers == nil {
		return model.JevReply{}, model.Errorf(model.Unreachable, "TypeSafe's answer is not in the form of its API")
	}
	maps.DeleteFunc(answers.Answers, func(name string, answer model.Answer) bool { return !fits(answer, questions[name]) })
	input := int(gjson.GetBytes(body, "usage.input_tokens").Int())
	answers.Model = cmp.Or(plain.Line(answers.Model), modelName)
	answers.Cost = model.Cost{
		Model: answers.Model, InputTokens: input, USD: float64(input) * usdPerInputToken,
		OutputTokens: int(gjson.GetBytes(body, "usage.output_tokens").Int()),
	}
	return answers, nil
}

// ProbeKey lists the models, which is free, and returns the status, or 0 for no answer.
func (c Client) ProbeKey(ctx context.Context) int {
	reply, _ := web.Request{Method: http.MethodGet, URL: c.base + "/v1/models", Authorization: "Bearer " + c.key}.Exchange(ctx, attemptTimeout)
	return reply.Status
}

func flaw(q model.Question) string {
	criteria := gjson.ParseBytes(q.Criteria)
	switch q.Type {
	case model.Noul:
	case model.Choice:
		if n := len(criteria.Map()); n < 2 || n > 255 {
			return "a choice needs 2 to 255 different labels"
		}
		if _, blank := criteria.Map()[""]; blank {
			return "one of the labels is empty"
		}
	case model.Score:
		if n := len(criteria.Array()); n < 2 || n > 10 {
			return "a score needs 2 to 10 levels, from lowest to highest"
		}
	default:
		return "the type must be noul, choice or score"
	}
	return ""
}

func fits(a model.Answer, q model.Question) bool {
	criteria := gjson.ParseBytes(q.Criteria)
	within := func(value *float64, most int) bool { return value != nil && *value >= 0 && *value <= float64(most) }
	switch q.Type {
	case model.Noul:
		return within(a.Noul, 1)
	case model.Choice:
		_, offered := criteria.Map()[a.Choice]
		return offered
	case model.Score:
		return within(a.Score, len(criteria.Array())-1)
	}
	return false
}

func (c Client) post(ctx context.Context, body []byte) ([]byte, error) {
	request := web.Request{Method: http.MethodPost, URL: c.base + "/v1/systemone", Authorization: "Bearer " + c.key, Body: body}
	for retry := 0; ; retry++ {
		reply, err := request.Exchange(ctx, attemptTimeout)
		if err == nil && reply.OK() {
			return reply.Body, nil
		}
		if retry < retries && (err != nil || reply.Transient()) && c.clock.Sleep(ctx, reply.Backoff(retry)) == nil {
			continue
		}
		if err != nil {
			return nil, model.Errorf(model.Unreachable, "no answer from TypeSafe: %w", err).WithFix("check the network, then try again")
		}
		return nil, c.refusal(reply)
	}
}

func (c Client) refusal(reply web.Reply) error {
	text := fmt.Sprintf("HTTP %d: %s", reply.Status, plain.Brief(strings.ReplaceAll(reply.Problem(), c.key, "[redacted]"), 400))
	if id := reply.Header.Get("X-Typesafe-Request-Id"); id != "" {
		text += ", request " + plain.Brief(id, 80)
	}
	switch {
	case reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden:
		return model.Errorf(model.Unauthorized, "TypeSafe rejected the key (%s)", text).WithFix("replace it: patchbay keys set %s", KeyName)
	case gjson.GetBytes(reply.Body, "detail.error_type").Str == "max_tokens_exceeded":
		return model.Errorf(model.TooLarge, "the text is too long for Jev (%s)", text).WithFix("keep it under about 100 000 characters")
	case reply.Transient():
		return model.Errorf(model.Unreachable, "TypeSafe is busy or down (%s)", text).WithFix("try again in a minute")
	}
	return model.Errorf(model.BadRequest, "TypeSafe refused the call (%s)", text)
}
