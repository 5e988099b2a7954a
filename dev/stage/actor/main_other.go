//go:build !linux

// Command actor plays one scene.Proc for the test stage, which only Linux can set up.
package main

import "os"

func main() { os.Exit(2) }
