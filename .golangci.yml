version: "2"

run:
  build-tags: [interop]
  allow-parallel-runners: true

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling, comments]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    depguard:
      # Each rule lists what a layer may import of this module. Tests may reach further.
      rules:
        base:
          list-mode: lax
          files: ["${base-path}/base/**", "!$test"]
          allow: [patchbay/base]
          deny: &ours [{pkg: patchbay, desc: "imports run one way: see docs/architecture.md"}]
        client:
          list-mode: lax
          files: ["${base-path}/client/**", "!$test"]
          allow: [patchbay/base, patchbay/client]
          deny: *ours
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "!$test"]
          allow: [patchbay/base, patchbay/store]
          deny: *ours
        core:
          list-mode: lax
          files: ["${base-path}/core/**", "!$test"]
          allow: [patchbay/base, patchbay/client, patchbay/store, patchbay/core]
          deny: *ours
        server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          allow: [patchbay/base, patchbay/core, patchbay/server]
          deny: *ours
        theme:
          list-mode: lax
          files: ["${base-path}/theme/**", "!$test"]
          allow: [patchbay/base]
          deny: *ours
        ui:
          list-mode: lax
          files: ["${base-path}/ui/**", "!$test"]
          allow: [patchbay/base, patchbay/theme, patchbay/ui]
          deny: *ours
        views:
          list-mode: lax
          files: ["${base-path}/views/**", "!$test"]
          allow: [patchbay/base, patchbay/theme, patchbay/ui, patchbay/core, patchbay/views]
          deny: *ours
        cli:
          list-mode: lax
          files: ["${base-path}/cli/**", "!$test"]
          allow: [patchbay/base, patchbay/theme, patchbay/ui, patchbay/core, patchbay/server, patchbay/views/app, patchbay/cli]
          deny: *ours
        main:
          list-mode: lax
          files: ["${base-path}/main.go"]
          allow: [patchbay/cli]
          deny: *ours

formatters:
  enable: [gofmt]
