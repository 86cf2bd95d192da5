package integration

import (
	"cmp"
	"context"

	"patchbay/base/model"
	"patchbay/client/jev"
	"patchbay/core/org"
	"patchbay/core/reason"
)

// OrgModels is what an org says about models, as the management API gives it.
type OrgModels struct {
	Root string `json:"root"`
	model.OrgInfo
	Tiers   map[string]string `json:"tiers"`
	Routing model.Routing     `json:"routing,omitzero"`
	Judge   string            `json:"judge,omitempty"`
}

// Act takes one of a plugin's actions that edit models.yaml.
func Act(ctx context.Context, o *org.Org, pluginID, action string) (OrgModels, error) {
	edit := map[string]func() error{
		ActionUseJev:     func() error { return o.SetTier(ctx, reason.Decision, jev.Latest) },
		ActionRoutingOn:  func() error { return o.SetJevRouting(ctx, true) },
		ActionRoutingOff: func() error { return o.SetJevRouting(ctx, false) },
	}[action]
	if pluginID != TypeSafeID || edit == nil {
		return OrgModels{}, model.Errorf(model.NotFound, "the plugin %q has no action %q", pluginID, action).
			WithFix("%s has %s, %s and %s", TypeSafeID, ActionUseJev, ActionRoutingOn, ActionRoutingOff)
	}
	if action != ActionRoutingOff && !o.Keys.Present(typeSafeKey) {
		return OrgModels{}, model.Errorf(model.NoKey, "Jev needs %s in the vault", typeSafeKey).WithFix("patchbay keys set %s", typeSafeKey)
	}
	if err := edit(); err != nil {
		return OrgModels{}, err
	}
	models, modelsErr := o.Models()
	info, err := o.Info()
	if models.Tiers == nil {
		models.Tiers = map[string]string{}
	}
	return OrgModels{o.Dir, info, models.Tiers, models.Routing, models.Gates["judge"]}, cmp.Or(modelsErr, err)
}
