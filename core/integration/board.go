// Package integration checks the plugins and sets them up: Higgsfield, GitHub, Telegram and TypeSafe.
package integration

import (
	"context"
	"maps"
	"sync"
	"time"

	"patchbay/base/clock"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/core/reason"
	"patchbay/store/vault"
)

// keepFor is how long a probe's verdict is used again.
const keepFor = 60 * time.Second

// Board checks one org's plugins. Keep one for as long as a screen or a server shows them. It is safe for concurrent use.
type Board struct {
	org   *org.Org
	clock clock.Clock

	mu   sync.Mutex
	kept map[probeID]finding
}

// New does no I/O.
func New(o *org.Org) *Board {
	return &Board{org: o, clock: clock.Wall{}, kept: map[probeID]finding{}}
}

// survey is all that the cards are made from. A probe with no finding is still running.
type survey struct {
	settings  model.Settings
	models    *reason.Models
	modelsErr error
	present   func(key string) bool
	found     map[probeID]finding
}

// Check runs every probe side by side, and returns the plugins once the slowest has answered. Until
// then onChange, which may be nil, gets them as they stand: at once, and after each answer.
// It never asks for the vault's passphrase.
func (b *Board) Check(ctx context.Context, onChange func([]model.Plugin)) ([]model.Plugin, error) {
	s, err := b.survey(ctx, b.probes, func(s survey) {
		if onChange != nil {
			onChange(s.plugins())
		}
	})
	if err != nil {
		return nil, err
	}
	return s.plugins(), nil
}

// Reset forgets the verdicts, and opens the vault if it holds a plugin's key, which may ask for its passphrase.
// A vault that stays closed shows in the checks.
func (b *Board) Reset(ctx context.Context) {
	b.forget()
	settings, _ := b.org.Settings()
	_, _ = b.org.Keys.Lookup(ctx, []string{higgsfieldKey, ghToken, gitHubToken, settings.TelegramTokenKey, typeSafeKey})
}

func (b *Board) forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.kept)
}

func (b *Board) survey(ctx context.Context, probes func(survey) []probe, onChange func(survey)) (survey, error) {
	settings, err := b.org.Settings()
	if err != nil {
		return survey{}, err
	}
	s := survey{settings: settings, present: b.org.Keys.Present, found: map[probeID]finding{}}
	s.models, s.modelsErr = reason.Open(b.org)

	b.mu.Lock()
	kept := maps.Clone(b.kept)
	b.mu.Unlock()
	var due []probe
	for _, p := range probes(s) {
		if old, ok := kept[p.id]; ok && old.stamp == p.stamp && b.clock.Now().Sub(old.at) < keepFor {
			s.found[p.id] = old
		} else {
			due = append(due, p)
		}
	}
	onChange(s)

	var running sync.WaitGroup
	var turn sync.Mutex
	for _, p := range due {
		report := func(f finding) {
			f.stamp, f.at = p.stamp, b.clock.Now()
			if f.lasting && ctx.Err() == nil {
				b.mu.Lock()
				b.kept[p.id] = f
				b.mu.Unlock()
			}
			turn.Lock()
			defer turn.Unlock()
			s.found[p.id] = f
			onChange(s)
		}
		running.Go(func() { p.run(vault.WithoutPrompt(ctx), report) })
	}
	running.Wait()
	return s, ctx.Err()
}
