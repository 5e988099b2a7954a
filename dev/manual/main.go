// Command manual writes the man pages and shell completions, generated from the commands, into a folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	root := cli.Root()
	man := filepath.Join(os.Args[1], "man")
	completions := filepath.Join(os.Args[1], "completions")
	err := errors.Join(
		os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "agtree"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_agtree")),
		root.GenFishCompletionFile(filepath.Join(completions, "agtree.fish"), true),
		writePages(root, man),
	)
	if err != nil {
		log.Fatal(err)
	}
}

func writePages(cmd *cobra.Command, folder string) error {
	err := os.WriteFile(filepath.Join(folder, pageName(cmd)+".1"), []byte(manPage(cmd)), 0o644)
	for _, child := range documented(cmd) {
		err = errors.Join(err, writePages(child, folder))
	}
	return err
}
