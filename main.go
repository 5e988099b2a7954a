// Command agtree shows what each coding agent on a machine is running and what
// it left behind, and stops a whole tree: that tree and nothing else.
package main

import (
	"os"

	"github.com/agtree/agtree/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
