package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/base/protocol"
	"patchbay/client/mcp"
	"patchbay/store/clients"
)

const (
	// proofTimeout bounds one start, whatever time-out its connector has for calls.
	proofTimeout = time.Minute
	proofsAtOnce = 6
)

// launch is how the client will start the entry: with no terminal, and only the environment that it passes on.
func (e entry) launch() proc.Spec {
	gateway, _ := e.client.Gateway(clients.GatewayName, e.raw)
	// A project that is gone may come back, and so can get an entry too.
	if gateway.Launch.Dir = e.project; e.project == "" || isGone(e.project) {
		gateway.Launch.Dir = clients.ThisMachine().Home
	}
	return gateway.Launch
}

// prove starts the entry and counts the tools that it lists.
func (e entry) prove(ctx context.Context) (int, error) {
	launch := e.launch()
	session, err := mcp.Open(ctx, mcp.Config{Command: &launch, Timeout: proofTimeout})
	if err != nil {
		return 0, fmt.Errorf("the gateway does not start as %s would start it: %w", e.client.Name, err)
	}
	defer session.Close()
	tools, err := session.List(ctx, protocol.Tools)
	return len(tools), err
}

// trial is one connector that is to work through one entry.
type trial struct {
	entry     entry
	connector string
	tools     []string
	err       error
}

// runTrials starts each connector from the entry's own program, environment and folder, which also
// fills the tool cache. The gateway cannot tell: it answers from the cache, and starts nothing until a call.
func (a *Agents) runTrials(ctx context.Context, trials []*trial, progress func(string)) error {
	var group errgroup.Group
	group.SetLimit(proofsAtOnce)
	var mu sync.Mutex
	alike := map[string]func() ([]string, error){}
	for _, t := range trials {
		launch := t.entry.launch()
		launch.Args = []string{"mcp", "test", t.connector, "--json", "--org", a.org.Dir}
		key := string(model.JSON(launch))
		if alike[key] == nil {
			alike[key] = sync.OnceValues(func() ([]string, error) {
				mu.Lock()
				progress(fmt.Sprintf("Starting %s as %s would", t.connector, t.entry.client.Name))
				mu.Unlock()
				return runTrial(ctx, launch)
			})
		}
		run := alike[key]
		group.Go(func() error {
			t.tools, t.err = run()
			return nil
		})
	}
	_ = group.Wait()
	return ctx.Err()
}

func runTrial(ctx context.Context, launch proc.Spec) (tools []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	stdout, stderr, err := proc.Output(ctx, launch)
	var answer model.TestAnswer
	switch {
	case ctx.Err() != nil:
		return nil, model.Errorf(model.TimedOut, "it did not start within %s", proofTimeout)
	case json.Unmarshal(stdout, &answer) != nil || !answer.OK && answer.Error == "":
		return nil, &model.Error{Code: model.StartFailed, Message: "it cannot be started: " + proc.ExitText(err), Stderr: string(stderr)}
	case answer.OK:
		for _, tool := range answer.Tools {
			tools = append(tools, tool.Name)
		}
		return tools, nil
	}
	return nil, &model.Error{Code: answer.Code, Message: answer.Error, Stderr: answer.Stderr, Fix: answer.Fix}
}
