// Command manual writes the man pages and shell completions, generated from the commands, into a folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/agtree/agtree/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	root, man, completions := cli.Root(), filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	err := errors.Join(
		os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "agtree"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_agtree")),
		root.GenFishCompletionFile(filepath.Join(completions, "agtree.fish"), true),
	)
	keepColumns(root)
	if err := errors.Join(err, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "agtree", Manual: "agtree manual"}, man)); err != nil {
		log.Fatal(err)
	}
}

// keepColumns turns the indented lines of help into Markdown's code, which man does not refill.
func keepColumns(cmd *cobra.Command) {
	cmd.Long = strings.ReplaceAll(cmd.Long, "\n  ", "\n    ")
	for _, child := range cmd.Commands() {
		keepColumns(child)
	}
}
