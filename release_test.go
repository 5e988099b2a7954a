package main

import (
	"os"
	"regexp"
	"testing"
)

func TestTheCaskTakesItsBinaryOutOfQuarantine(t *testing.T) {
	config, err := os.ReadFile(".goreleaser.yaml")
	hook := regexp.MustCompile(`\nhomebrew_casks:\n( .*\n)*    hooks:\n +post:\n +install: \|\n.*xattr.*com.apple.quarantine.*/agtree" *\] if OS.mac\?`)
	if !hook.Match(config) {
		t.Errorf("the cask has no such hook (%v)", err)
	}
}
