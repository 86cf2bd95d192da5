package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// writeReleaseFiles replaces the folders completions and man in dir.
func writeReleaseFiles(root *cobra.Command, dir string) error {
	completions, man := filepath.Join(dir, "completions"), filepath.Join(dir, "man")
	for _, folder := range []string{completions, man} {
		if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)); err != nil {
			return err
		}
	}
	script := filepath.Join(completions, root.Name())
	err := errors.Join(
		root.GenBashCompletionFileV2(script+".bash", true),
		root.GenZshCompletionFile(script+".zsh"),
		root.GenFishCompletionFile(script+".fish", true),
		root.GenPowerShellCompletionFileWithDesc(script+".ps1"),
	)
	for _, cmd := range visible(root) {
		err = errors.Join(err, writeManPage(cmd, man))
	}
	return err
}

func writeManPage(cmd *cobra.Command, dir string) error {
	// The page is made from Markdown, which would swallow a <placeholder>.
	cmd.Long = strings.ReplaceAll(cmd.Long, "<", `\<`)
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	if err := errors.Join(doc.GenMan(cmd, &doc.GenManHeader{Source: "patchbay", Manual: "patchbay manual"}, zipped), zipped.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1.gz"), page.Bytes(), 0o644)
}
