package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportsRunOneWay checks what each package imports, directly or not.
func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/agtree/agtree/"
	signalling := []string{"actions", "actions/supervisor", "actions/internal/kernel"}
	for pkg, never := range map[string][]string{
		"ui":               append([]string{"model", "proctable", "engine"}, signalling...),
		"filter":           {"model", "proctable"},
		"view":             {"model", "proctable"},
		"model":            signalling,
		"internal/observe": signalling,
		"internal/present": signalling,
		"internal/config":  signalling,
	} {
		listed, err := exec.Command("go", "list", "-deps", module+pkg).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, other := range never {
			if slices.Contains(strings.Fields(string(listed)), module+other) {
				t.Errorf("%s imports %s", pkg, other)
			}
		}
	}
}
