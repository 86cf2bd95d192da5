package org

import (
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	files "patchbay/store/org"
	"patchbay/store/settings"
)

// Models returns what models.yaml says, with only the providers that may be used.
func (o *Org) Models() (model.Models, error) {
	file := o.files.Read(o.files.ModelsPlace())
	if file.Problem != nil {
		return model.Models{}, file.Problem.Err()
	}
	s, _, err := o.withTrust(o.assemble([]*files.File{file}))
	if err != nil || file.Models == nil {
		return model.Models{}, err
	}
	models := *file.Models
	models.Providers = s.providers
	return models, nil
}

// SetTier gives a tier in models.yaml a model.
func (o *Org) SetTier(ctx context.Context, tier, name string) error {
	return o.edit(ctx, func(tx *transaction) error { return tx.write(tx.models.WithTier(tier, name)) })
}

// SetJevRouting sets routing.jev in models.yaml.
func (o *Org) SetJevRouting(ctx context.Context, on bool) error {
	return o.edit(ctx, func(tx *transaction) error { return tx.write(tx.models.WithJevRouting(on)) })
}

// Info returns what org.yaml says.
func (o *Org) Info() (model.OrgInfo, error) { return o.files.Info() }

// Settings returns what daemon.yaml says now.
func (o *Org) Settings() (model.Settings, error) { return settings.Read(o.Home) }

// SetHiggsfieldMode writes partners.higgsfield.mode in daemon.yaml.
func (o *Org) SetHiggsfieldMode(ctx context.Context, mode string) error {
	if !slices.Contains(settings.HiggsfieldModes, mode) {
		return invalid("the mode must be one of %s", strings.Join(settings.HiggsfieldModes, ", "))
	}
	return settings.SetHiggsfieldMode(ctx, o.Home, mode)
}
