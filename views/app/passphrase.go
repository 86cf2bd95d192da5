package app

import (
	"context"
	"time"

	"patchbay/base/model"
	"patchbay/ui"
	"patchbay/views/nav"
)

// Work that queued up behind a dialog which the person closed does not open it again.
const afterRefusal = 300 * time.Millisecond

// passphraseAsker opens the file vault from a dialog, for whatever work needs it. The vault asks for one caller at a time.
type passphraseAsker struct {
	host    *nav.Host
	refused time.Time
}

func (a *passphraseAsker) ask(ctx context.Context, isNew bool, try func(passphrase string) error) error {
	if time.Since(a.refused) > afterRefusal {
		if _, err := a.host.Ask(ctx, passphrasePrompt(isNew, try)); err == nil {
			return nil
		}
		a.refused = time.Now()
	}
	return model.Errorf(model.NeedsPassphrase, "the vault stays locked without its passphrase").WithFix("try again, and type it when asked")
}

func passphrasePrompt(isNew bool, try func(passphrase string) error) nav.Prompt {
	prompt := nav.Prompt{
		Title: "Unlock the vault", Action: "unlock",
		Intro:  "Your keys are in an encrypted file. It stays open until you quit.",
		Fields: []ui.Field{{Label: "Passphrase", Secret: true, Required: true}},
		Work: func(_ context.Context, values []string) error {
			if values[0] != values[len(values)-1] {
				return model.Errorf(model.BadRequest, "the two passphrases differ")
			}
			return try(values[0])
		},
		Forget: true, Firm: true,
	}
	if isNew {
		prompt.Title, prompt.Action = "Choose the vault's passphrase", "create the vault"
		prompt.Intro = "No OS keyring is in use, so your keys go in an encrypted file. A lost passphrase cannot be recovered."
		prompt.Fields = append(prompt.Fields, ui.Field{Label: "The same again", Secret: true, Required: true})
	}
	return prompt
}
