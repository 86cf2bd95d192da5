// Package agents connects agent clients to the gateway, and moves their servers and secrets in.
package agents

import (
	"context"
	"os"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// Agents are the agent clients of this machine, as one org sees them.
type Agents struct {
	org *org.Org
}

// New returns the clients. Besides the projects that they know of, the working directory counts as one.
func New(o *org.Org) *Agents { return &Agents{org: o} }

// Names lists each client's id and name.
func Names() (names [][2]string) {
	for _, c := range clients.All() {
		names = append(names, [2]string{c.ID, c.Name})
	}
	return names
}

func newScanner() *clients.Scanner { return &clients.Scanner{Machine: clients.ThisMachine()} }

func (a *Agents) projects(scanner *clients.Scanner) []string {
	here, _ := os.Getwd()
	folders := append([]string{org.RealPath(here)}, scanner.Projects()...)
	// A broken ledger is reported by the commands that need it.
	if ledger, err := clients.ReadLedger(a.org.Home.State); err == nil {
		folders = append(folders, ledger.Projects()...)
	}
	return folders
}

// List describes every client. It opens no vault and starts nothing.
func (a *Agents) List() []model.AgentClient {
	scanner := newScanner()
	projects := a.projects(scanner)
	checker := entryChecker{org: a.org, loaded: map[string]*org.Snapshot{}}
	var rows []model.AgentClient
	for _, c := range clients.All() {
		row := model.AgentClient{ID: c.ID, Name: c.Name, Installed: scanner.Machine.Installed(c), File: c.UserFile(), Configs: []model.ClientConfig{}}
		for _, setup := range scanner.Scan(c, projects) {
			for _, place := range setup.Places() {
				if place.Err != nil || len(place.Servers)+len(place.Gateways) > 0 {
					addConfig(&row, place, checker)
				}
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func addConfig(row *model.AgentClient, place *clients.Place, checker entryChecker) {
	config := model.ClientConfig{File: place.File, Project: place.Project, Servers: []string{}}
	if place.Err != nil {
		config.Error = place.Err.Error()
	}
	for _, server := range place.Servers {
		config.Servers = append(config.Servers, server.Name)
		config.Secrets += inClear(server)
	}
	for _, gateway := range place.Gateways {
		config.Faults = append(config.Faults, checker.faults(place, gateway)...)
	}
	if gateway, ok := place.Gateway(); ok {
		serving := servingOf(gateway)
		if config.Serves, row.Connected = serving.String(), true; place.Project == "" {
			row.Role = serving.Role
		}
	}
	row.Servers, row.Secrets = row.Servers+len(config.Servers), row.Secrets+config.Secrets
	row.Configs = append(row.Configs, config)
}

// entryChecker finds what an entry for patchbay points at and is gone.
type entryChecker struct {
	org    *org.Org
	loaded map[string]*org.Snapshot
}

func (e entryChecker) faults(place *clients.Place, gateway clients.Gateway) (faults []model.Problem) {
	fault := func(message string) {
		fix := "patchbay clients connect " + place.Client.ID
		if place.Project != "" {
			fix += " --project " + home.Short(place.Project)
		}
		faults = append(faults, model.Problem{Path: place.File, Message: "the entry " + gateway.Name + " " + message, Fix: fix + " --role ROLE"})
	}
	if _, err := proc.LookPath(gateway.Launch.Command, gateway.Launch.Env, place.Project); err != nil {
		fault("starts " + gateway.Launch.Command + ", which is missing")
	}
	if !gateway.Serves() || !sameHome(gateway) {
		return faults
	}
	serving := servingOf(gateway)
	switch snapshot, err := e.load(orgOf(gateway, e.org)); {
	case err != nil:
		fault("cannot open its org: " + err.Error())
	case serving.Connection == "":
		if _, err := serving.connectors(snapshot); err != nil {
			fault("serves the " + serving.String() + ", which is missing or broken")
		}
	}
	return faults
}

func (e entryChecker) load(dir string) (*org.Snapshot, error) {
	if e.loaded[dir] != nil {
		return e.loaded[dir], nil
	}
	o, err := e.org.At(dir)
	if err == nil {
		e.loaded[dir], err = o.Load()
	}
	return e.loaded[dir], err
}

// Offer is what there is to move in.
type Offer struct{ Servers, Secrets int }

// Offer counts the clients' own servers, until the user has answered once.
func (a *Agents) Offer() (offer Offer) {
	if ledger, err := clients.ReadLedger(a.org.Home.State); err != nil || ledger.Offered {
		return offer
	}
	for _, c := range a.List() {
		offer = Offer{offer.Servers + c.Servers, offer.Secrets + c.Secrets}
	}
	return offer
}

// CloseOffer records that the offer needs no repeating.
func (a *Agents) CloseOffer(ctx context.Context) error {
	return a.withLedger(ctx, func(ledger *clients.Ledger) error {
		ledger.Offered = true
		return ledger.Save()
	})
}

// withLedger runs change while no other patchbay edits a client's config.
func (a *Agents) withLedger(ctx context.Context, change func(*clients.Ledger) error) error {
	unlock, err := clients.Lock(ctx, a.org.Home.State)
	if err != nil {
		return err
	}
	defer unlock()
	ledger, err := clients.ReadLedger(a.org.Home.State)
	if err != nil {
		return err
	}
	return change(ledger)
}

// oneLine is an error with its stderr and fix, for a row of a report.
func oneLine(err error) string {
	e := model.AsError(err)
	text := e.Message
	if lines := strings.Split(strings.TrimSpace(e.Stderr), "\n"); lines[0] != "" {
		text += " (stderr: " + lines[len(lines)-1] + ")"
	}
	if e.Fix != "" {
		text += "; fix: " + e.Fix
	}
	return text
}
