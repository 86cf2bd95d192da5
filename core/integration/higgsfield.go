package integration

import (
	"context"
	"strings"
	"sync"
	"time"

	"patchbay/base/clock"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/higgsfield"
	"patchbay/core/activity"
	"patchbay/core/org"
	"patchbay/core/plugin"
	"patchbay/core/toolset"
)

// Higgsfield checks both ways to use Higgsfield.
func (b *Board) Higgsfield(ctx context.Context) (model.Higgsfield, error) {
	s, err := b.survey(ctx, b.higgsfieldProbes, func(survey) {})
	if err != nil {
		return model.Higgsfield{}, err
	}
	_, choice := s.modes()
	h := model.Higgsfield{
		LoggedIn: s.loggedIn(), MCP: model.ReachUnauthorized, Mode: choice.Configured, Effective: choice.Effective,
		SignupURL: s.settings.HiggsfieldSignupURL, InstallCommand: higgsfield.InstallCommand, Site: higgsfieldSite,
	}
	if cli := s.found[higgsfieldCLI]; cli.verdict == passed {
		h.CLI.Installed, h.CLI.Version = true, cli.detail
	}
	if login := s.found[higgsfieldLogin]; h.LoggedIn {
		h.Account, h.MCP = login.account, login.reach
	}
	if key := s.found[higgsfieldAPI]; s.present(higgsfieldKey) {
		h.API.KeySet, h.API.Status, h.API.CheckedAt = true, key.status, key.at.UTC().Truncate(time.Millisecond)
		if key.verdict != notChecked {
			h.API.Valid = new(key.verdict == passed)
		}
	}
	return h, nil
}

// Login runs Higgsfield's own login, which opens a browser, until it ends.
// onLine gets what it prints, with the first address of each line apart.
func (b *Board) Login(ctx context.Context, onLine func(line, address string)) error {
	defer b.forget()
	return higgsfield.Login(ctx, func(line string) {
		address := ""
		if at := strings.Index(line, "https://"); at >= 0 {
			address = strings.Fields(line[at:])[0]
		}
		onLine(line, address)
	})
}

// LoginStarted is what a login has printed so far.
type LoginStarted struct {
	Started bool   `json:"started"`
	URL     string `json:"url,omitempty"`
	Output  string `json:"output,omitempty"`
}

// StartLogin returns once the login has shown its address, or after 4 s. The login goes on until ctx
// ends, so give it the server's context and not the request's.
func (b *Board) StartLogin(ctx context.Context) (LoginStarted, error) {
	var mu sync.Mutex
	soFar := LoginStarted{Started: true}
	ready := make(chan error, 2)
	go func() {
		ready <- b.Login(ctx, func(line, address string) {
			mu.Lock()
			defer mu.Unlock()
			soFar.Output, _ = plain.Head(soFar.Output+line+"\n", 2000)
			if address != "" && soFar.URL == "" {
				soFar.URL = address
				ready <- nil
			}
		})
	}()
	var err error
	select {
	case err = <-ready:
	case <-time.After(4 * time.Second):
	}
	if model.Is(err, model.NoCLI) {
		return LoginStarted{}, err
	}
	mu.Lock()
	defer mu.Unlock()
	soFar.Started = err == nil
	return soFar, nil
}

// OwnTools are the four API tools for the owner's own hands, whatever the mode. Uploads come from dir.
func OwnTools(o *org.Org, dir string, warn func(string)) toolset.Source {
	return plugin.Higgsfield{
		Keys: o.Keys, Log: activity.Open(o.Home), Clock: clock.Wall{}, Warn: warn, Dir: dir, Origin: model.Activity{Client: "patchbay"},
	}.APITools()
}
