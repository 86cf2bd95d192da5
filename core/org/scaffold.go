package org

import (
	"context"
	"os"
	"path/filepath"

	"patchbay/base/model"
	files "patchbay/store/org"
	"patchbay/store/settings"
)

// Notes is the built-in notebook, which this binary serves.
func Notes() model.Connector {
	return normalized(model.Connector{
		ID:          "notes",
		Description: "A notebook that all your agents share. Built in, and works offline.",
		Tags:        []string{"notes", "memory"},
		Server: model.Server{
			Transport: model.Stdio,
			Command:   model.SelfCommand,
			Args:      []string{"notes"},
		},
	})
}

// Playwright is the browser connector of the default org and the registry.
func Playwright() model.Connector {
	return normalized(model.Connector{
		ID:          "playwright",
		Description: "Drive a real browser: visit pages, click, type, read them and take screenshots.",
		Tags:        []string{"browser", "e2e"},
		Server: model.Server{
			Transport: model.Stdio,
			Command:   "npx",
			Args:      []string{"-y", "@playwright/mcp@0.0.83", "--headless", "--isolated"},
		},
	})
}

// Higgsfield is the media connector of the default org and the registry.
func Higgsfield() model.Connector {
	return normalized(model.Connector{
		ID:          "higgsfield",
		Description: "Generate images, video and audio with the credits of your Higgsfield account.",
		Tags:        []string{"images", "video", "audio", "generation"},
		Server: model.Server{
			Transport:     model.HTTP,
			URL:           "https://mcp.higgsfield.ai/mcp",
			BearerCommand: []string{"higgsfield", "auth", "token"},
			TimeoutMS:     180000,
			Tools: model.Allowlist{
				"models_explore", "generate_image_batch", "generate_video_batch", "generate_audio_batch", "generate_3d",
				"jobs_wait", "show_generation_by_ids", "show_generations", "media_import_url", "get_presets",
				"execute_preset", "list_voices", "reframe", "voice_change",
			},
		},
	})
}

// Init creates the org that options name, and reports whether there was anything to do.
// It never overwrites a file. With asDefault, the settings then name it as the default org.
func Init(ctx context.Context, options Options, asDefault bool) (o *Org, created bool, err error) {
	if o, err = locate(options); err != nil {
		return nil, false, err
	}
	if err := o.checkExists(); err != nil && !model.Is(err, model.NotFound) {
		return nil, false, err
	}
	if created, err = o.scaffold(ctx, func() bool { return !o.hasInfo() }); err == nil && asDefault {
		err = settings.SetOrg(ctx, o.Home, o.Dir)
	}
	return o, created, err
}

func (o *Org) hasInfo() bool {
	_, err := os.Lstat(o.files.InfoPath())
	return err == nil
}

func (o *Org) createOnFirstUse(ctx context.Context) error {
	empty := func() bool {
		entries, _ := os.ReadDir(o.Dir) // a folder that is missing counts
		return len(entries) == 0
	}
	if o.hasInfo() || !empty() {
		return nil
	}
	_, err := o.scaffold(ctx, empty)
	return err
}

// scaffold writes the default files whose ids and names are free, if needed says so under the lock.
// org.yaml comes last, so that whoever finds it finds the rest.
func (o *Org) scaffold(ctx context.Context, needed func() bool) (created bool, err error) {
	err = o.edit(ctx, func(tx *transaction) error {
		if created = needed(); !created {
			return nil
		}
		assistant := model.Role{ID: model.DefaultRole, Description: "What your agents get unless you name another role."}
		for _, connector := range []model.Connector{Notes(), Playwright(), Higgsfield()} {
			if file, err := tx.newFile(files.CatalogFile, connector.ID); err == nil {
				if err := tx.putConnector(file, connector); err != nil {
					return err
				}
				if connector.ID == Notes().ID {
					assistant.MCP = []string{connector.ID}
				}
			}
		}
		if file, err := tx.newFile(files.RoleFile, assistant.ID); err == nil {
			if err := tx.putRole(file, assistant); err != nil {
				return err
			}
		}
		name := filepath.Base(o.Dir)
		if model.CheckID(name) != nil || o.Dir == o.Home.Org {
			name = "personal"
		}
		tx.then(o.files.NewInfo(name))
		return nil
	})
	return created, err
}
