version: 2
project_name: patchbay

env:
  - SOURCE_DATE_EPOCH={{ .CommitTimestamp }}

before:
  hooks:
    # Not under dist, which has to be empty after these hooks.
    - go run ./docs/generate .release

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X patchbay/base/model.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - CHANGELOG*
      - docs/*.md
      - src: .release/completions/*
        dst: completions
        strip_parent: true
      - src: .release/man/*
        dst: man
        strip_parent: true

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The patchbay maintainers
    description: Manage MCP connectors and agents' connections from the terminal
    section: utils
    suggests: [git, gnome-keyring]
    contents:
      - src: .release/completions/patchbay.bash
        dst: /usr/share/bash-completion/completions/patchbay
      - src: .release/completions/patchbay.fish
        dst: /usr/share/fish/vendor_completions.d/patchbay.fish
      - src: .release/completions/patchbay.zsh
        dst: /usr/share/zsh/vendor-completions/_patchbay
        packager: deb
      - src: .release/completions/patchbay.zsh
        dst: /usr/share/zsh/site-functions/_patchbay
        packager: rpm
      - src: .release/man/*
        dst: /usr/share/man/man1
      - src: docs/*.md
        dst: /usr/share/doc/patchbay

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written by hand, and the files in dist are published by whoever releases.
changelog:
  disable: true
release:
  disable: true
