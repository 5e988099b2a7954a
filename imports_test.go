package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agtree/agtree/"

// layers are the folders, from the top down. docs/architecture.md says what each is for.
var layers = []string{"dev", "cli", "ui", "engine", "actions", "model", "proctable", "view", "keymap", "internal"}

// lowestThatUIMayNotImport keeps the console to views: it knows the engine by an interface.
const lowestThatUIMayNotImport = "proctable"

func TestImportsRunOnlyDownTheLayers(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := ownPackages(line)
		if !strings.HasPrefix(line, module) {
			continue // main.go
		}
		importer := paths[0]
		if depth(importer) < 0 {
			t.Errorf("%s is in no layer", importer)
		}
		for _, imported := range paths[1:] {
			if !mayImport(importer, imported) {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}

func mayImport(importer, imported string) bool {
	switch {
	case depth(imported) == depth(importer):
		return true
	case depth(importer) == depth("ui"):
		return depth(imported) > depth(lowestThatUIMayNotImport)
	case strings.HasPrefix(importer, "engine/") && depth(imported) == depth("actions"):
		return imported == "actions/tag" // what only looks, stores or asks cannot signal
	}
	return depth(imported) > depth(importer)
}

func depth(pkg string) int {
	folder, _, _ := strings.Cut(pkg, "/")
	return slices.Index(layers, folder)
}

func ownPackages(line string) (paths []string) {
	for path := range strings.FieldsSeq(line) {
		if own, isOwn := strings.CutPrefix(path, module); isOwn {
			paths = append(paths, own)
		}
	}
	return paths
}
