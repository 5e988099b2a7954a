// Package hidetmux hides TMUX while Lip Gloss is initialized. That would run `tmux info` at the start of
// every command on a terminal, and wait for as long as tmux takes.
//
// Go initializes the first package by import path whose own imports are ready. This one must import nothing
// but os, so that it comes before os/exec, which Lip Gloss needs.
package hidetmux

import "os"

var hidden, wasSet = os.LookupEnv("TMUX")

func init() { _ = os.Unsetenv("TMUX") }

// Restore sets the variable again. A package that imports Lip Gloss must call it from its own init.
func Restore() {
	if wasSet {
		_ = os.Setenv("TMUX", hidden)
	}
}
