//go:build unix

package daemon

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/core/skills"
)

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// open gives the test the home's org and vault in its own process, as the app has them.
func (r *rig) open(t *testing.T) *org.Org {
	for name, value := range r.Env {
		if strings.HasPrefix(name, "PATCHBAY_VAULT") {
			t.Setenv(name, value)
		}
	}
	o, err := org.Open(t.Context(), org.Options{Home: r.Dirs, Dir: r.Org})
	r.must(err)
	return o
}

func TestFiftyWritersLoseNoEdit(t *testing.T) {
	r := newRig(t).start()
	o, api := r.open(t), r.overSocket()
	ways := []func(id, key string) error{
		func(id, key string) error {
			api.expect("POST /mcp"+r.inOrg, `{"id":"`+id+`","description":"d","server":{"transport":"stdio","command":"x"},"roles":["assistant"]}`, 200)
			api.expect("PUT /keys/"+key, `{"value":"`+id+`"}`, 200)
			return nil
		},
		func(id, key string) error {
			if err := r.Command("mcp", "add", id, "--command", "x", "--role", "assistant").Run(); err != nil {
				return err
			}
			return r.Command("keys", "set", key, id).Run()
		},
		func(id, key string) error {
			connector := model.Connector{ID: id, Server: model.Server{Transport: model.Stdio, Command: "x"}}
			if _, err := o.Add(t.Context(), org.AddRequest{Connector: connector, Roles: []string{"assistant"}}); err != nil {
				return err
			}
			return o.Keys.Set(t.Context(), key, id)
		},
	}
	app := r.Terminal(100, 30)
	app.WaitFor("Roles")
	app.Press("4")
	app.WaitFor("assistant", "describe")
	app.Press("e")
	app.WaitFor("Describe assistant")
	app.Type("!")
	var ids, keys []string
	var writers sync.WaitGroup
	for i := range 50 {
		id, key := fmt.Sprint("c", i), fmt.Sprint("KEY_", i)
		ids, keys = append(ids, id), append(keys, key)
		writers.Go(func() {
			if err := ways[i%len(ways)](id, key); err != nil {
				t.Errorf("%s: %v", id, err)
			}
		})
	}
	app.Press("enter")
	app.WaitGone("Describe assistant")
	writers.Wait()
	s, err := o.Load()
	r.must(err)
	secrets, err := o.Keys.Resolve(t.Context(), keys)
	r.must(err)
	if description := s.Roles[0].Description; !strings.Contains(description, "!") {
		t.Errorf("the app's edit is lost: %q", description)
	}
	for i, id := range ids {
		if _, err := s.Connector(id); err != nil || len(s.RolesOf(id)) != 1 || secrets[i].Value != id {
			t.Errorf("%s: %v, on the roles %v, with the key %q", id, err, s.RolesOf(id), secrets[i].Value)
		}
	}
}

// state is all that the home holds, as text. Reading it fails the test if anything does not load.
func (r *rig) state(t *testing.T) string {
	o := r.open(t)
	s, err := o.Load()
	r.must(err)
	if len(s.Problems) > 0 {
		t.Fatal(s.Problems[0])
	}
	skillList, err := skills.List(o)
	r.must(err)
	secrets, err := o.Keys.Lookup(t.Context(), []string{"SOME_KEY", "TYPESAFE_API_KEY"})
	r.must(err)
	models, err := o.Models()
	r.must(err)
	settings, err := o.Settings()
	r.must(err)
	listing, err := connection.New(o).List(t.Context(), model.Workspace{ID: model.LocalWorkspace, Slug: model.LocalWorkspace})
	r.must(err)
	parts := []any{s.Connectors, s.Roles, len(skillList), models.Routing, settings.HiggsfieldMode, listing.Warnings, len(listing.Connections)}
	for _, secret := range secrets {
		parts = append(parts, secret.Value)
	}
	return string(model.JSON(parts))
}

func TestAKilledWriteIsWholeOrAbsent(t *testing.T) {
	r := newRig(t)
	// Each command changes something, and the round ends as it began.
	round := []string{
		"roles add qa --mcp notes",
		"mcp add docs --command one --role qa --role assistant",
		"mcp add docs --replace --command two --role qa",
		"mcp allow docs --tool search",
		"skills add higgsfield --builtin",
		"roles set qa --skills higgsfield",
		"skills rm higgsfield --detach",
		"mcp rm docs",
		"roles rm qa",
		"keys set SOME_KEY first", "keys set SOME_KEY second", "keys unset SOME_KEY",
		"connections create agent --consent", "connections revoke agent",
		"plugins higgsfield-mode api", "plugins higgsfield-mode auto",
		"plugins typesafe routing_on", "plugins typesafe routing_off",
	}
	r.OK("keys", "set", "TYPESAFE_API_KEY", "not-a-real-key")
	r.OK("plugins", "typesafe", "routing_off")
	states, took := []string{r.state(t)}, []time.Duration{}
	for _, command := range round {
		began := time.Now()
		r.OK(strings.Fields(command)...)
		took, states = append(took, time.Since(began)), append(states, r.state(t))
	}
	random, whole := rand.New(rand.NewPCG(1, 2)), 0
	for kills, i := 0, 0; kills < 500; i = (i + 1) % len(round) {
		args := strings.Fields(round[i])
		cmd := r.Command(args...)
		r.must(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(took[i]))))
		_ = cmd.Process.Kill()
		killed := cmd.Wait() != nil
		outcome := slices.Index(states[i:i+2], r.state(t))
		switch {
		case outcome < 0 || outcome == 0 && !killed:
			t.Fatalf("%s, killed, left\n%s\nfrom\n%s", round[i], r.state(t), states[i])
		case outcome == 0:
			began := time.Now()
			r.OK(args...)
			took[i] = time.Since(began)
		case killed:
			whole++
		default:
			took[i] = took[i] * 3 / 4
		}
		if killed {
			kills++
		}
	}
	t.Logf("of 500 kills, %d came after the change had been made", whole)
}
