package reason

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/store/route"
)

const (
	sureIntent      = 0.6
	riskyFrom       = 0.7
	defaultCheapMin = 0.75
	neededFrom      = 0.8
	maxCandidates   = 40
)

func routeQuestions() map[string]model.Question {
	return map[string]model.Question{
		"intent": {Type: model.Choice, Instructions: "What does the request ask for?", Criteria: json.RawMessage(`{` +
			`"chat":"A conversation, or a question with a direct answer",` +
			`"media":"Making or changing an image, a video or audio",` +
			`"code":"Writing, changing, running or reviewing code",` +
			`"research":"Finding, reading and comparing information",` +
			`"human":"Something that only a person can do or decide"}`)},
		"tier": {Type: model.Choice, Instructions: "Which model does the request need?", Criteria: json.RawMessage(`{` +
			`"cheap":"It is short and simple",` +
			`"strong":"It takes reasoning or code, carries risk, or there is doubt"}`)},
		"risky": {Type: model.Noul, Instructions: "The request involves pushing, deploying, publishing, deleting, paying or messaging someone"},
	}
}

// Route asks a task's intent, tier and risk in one call, and keeps the answer as the last route.
// available names what the role has. The tier is cheap only with mayBeCheap.
func (m *Models) Route(ctx context.Context, task string, available []string, mayBeCheap bool) (model.Route, model.Cost, error) {
	request, _ := plain.Head(task, 4000)
	state, _ := plain.Head("## request\n"+request+"\n\n## available\n"+strings.Join(available, ", "), 8000)
	questions := routeQuestions()
	reply, err := m.askBriefly(ctx, state, questions)
	if err == nil {
		err = unanswered(reply, questions)
	}
	if err != nil {
		return model.Route{}, reply.Cost, err
	}
	intent, tier := reply.Answers["intent"], reply.Answers["tier"]
	r := model.Route{Intent: intent.Choice, Confidence: intent.Confidence, Tier: Strong, Risky: *reply.Answers["risky"].Noul >= riskyFrom, At: m.clock.Now()}
	cheapMin := defaultCheapMin
	if own := m.Routing.CheapMinConfidence; own != nil {
		cheapMin = *own
	}
	if r.Confidence < sureIntent {
		r.Intent = "unsure"
	} else if mayBeCheap && !r.Risky && tier.Choice == Cheap && tier.Confidence >= cheapMin {
		r.Tier = Cheap
	}
	_ = route.Save(m.stateDir, r) // only the card reads it, which is no reason to lose the route
	return r, reply.Cost, nil
}

// LastRoute is the route of the last task that had one.
func (m *Models) LastRoute() (model.Route, bool) { return route.Last(m.stateDir) }

// Narrowed sorts a role's connectors and skills by whether a task needs them.
type Narrowed struct {
	Needed    []string `json:"needed"`
	Ambiguous []string `json:"ambiguous"` // kept, as are those past the 40 that Jev is asked about
	Dropped   []string `json:"dropped"`
}

// String reads "needs notes; keeps in doubt docs; leaves out playwright".
func (n Narrowed) String() string {
	var parts []string
	for i, ids := range [][]string{n.Needed, n.Ambiguous, n.Dropped} {
		if len(ids) > 0 {
			parts = append(parts, []string{"needs ", "keeps in doubt ", "leaves out "}[i]+plain.Some(ids, 12))
		}
	}
	return strings.Join(parts, "; ")
}

// Narrow asks in one call which of the candidates, descriptions by id, a task needs.
func (m *Models) Narrow(ctx context.Context, task string, candidates map[string]string) (Narrowed, model.Cost, error) {
	ids := slices.Sorted(maps.Keys(candidates))
	questions := map[string]model.Question{}
	for _, id := range ids[:min(len(ids), maxCandidates)] {
		questions[id] = model.Question{Type: model.Noul, Instructions: "The request needs " + id + ": " + candidates[id]}
	}
	request, _ := plain.Head(task, 20_000)
	reply, err := m.askBriefly(ctx, request, questions)
	if err == nil && len(reply.Answers) == 0 { // a failure, and no verdict that nothing is needed
		err = unanswered(reply, questions)
	}
	if err != nil {
		return Narrowed{}, reply.Cost, err
	}
	n := Narrowed{[]string{}, []string{}, []string{}}
	for i, id := range ids {
		switch need := reply.Answers[id].Noul; {
		case need != nil && *need >= neededFrom:
			n.Needed = append(n.Needed, id)
		case need != nil && *need >= greyZone, i >= maxCandidates:
			n.Ambiguous = append(n.Ambiguous, id)
		default:
			n.Dropped = append(n.Dropped, id)
		}
	}
	return n, reply.Cost, nil
}

// askBriefly gives up on a slow Jev. The time that the vault takes, which may prompt, is not counted.
func (m *Models) askBriefly(ctx context.Context, state string, questions map[string]model.Question) (model.JevReply, error) {
	client, err := m.jev(ctx)
	if err != nil {
		return model.JevReply{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, m.patience, model.Errorf(model.TimedOut, "timed out after %s", plain.Duration(m.patience)))
	defer cancel()
	return client.Ask(ctx, m.jevModel(), model.JSON(state), questions)
}
