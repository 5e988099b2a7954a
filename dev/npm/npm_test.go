package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// fakeRelease has a script in place of this platform's binary. It prints its own path, its parent and its arguments.
func fakeRelease(t *testing.T) (root string) {
	root = t.TempDir()
	for name, content := range map[string]string{
		"LICENSE":            "",
		"README.md":          "",
		"dist/binary":        "#!/bin/sh\necho \"$0|$PPID|$1|$2\"; exit 3\n",
		"dist/metadata.json": `{"version": "1.2.3+gabc"}`,
		"dist/artifacts.json": `[{"type": "Archive", "path": "none"},
			{"type": "Binary", "path": "dist/binary", "goos": "` + runtime.GOOS + `", "goarch": "` + runtime.GOARCH + `"}]`,
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := packAll(root); err != nil {
		t.Fatal(err)
	}
	return root
}

func unpack(t *testing.T, root, pkg, modules string) {
	folder := filepath.Join(modules, pkg)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	tarball := filepath.Join(root, "dist", "npm", pkg+"-1.2.3.tgz")
	if output, err := exec.Command("tar", "-xzf", tarball, "-C", folder, "--strip-components=1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestThePickerBecomesThePlatformsBinary(t *testing.T) {
	root := fakeRelease(t)
	platform := "agtree-" + runtime.GOOS + "-" + cpus[runtime.GOARCH]
	for _, layout := range []string{"node_modules", "node_modules/agtree/node_modules"} {
		prefix := filepath.Join(t.TempDir(), "a prefix")
		unpack(t, root, "agtree", filepath.Join(prefix, "node_modules"))
		link := filepath.Join(prefix, "agtree")
		if err := os.Symlink("node_modules/agtree/bin/agtree", link); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command(link).CombinedOutput(); err == nil || !strings.Contains(string(output), "is missing") {
			t.Errorf("with no binary: got %q, %v", output, err)
		}

		unpack(t, root, platform, filepath.Join(prefix, layout))
		cmd := exec.Command(link, "two words", "*")
		output, _ := cmd.CombinedOutput()
		want := fmt.Sprintf("/%s/%s/bin/agtree|%d|two words|*\n", layout, platform, os.Getpid())
		if !strings.HasSuffix(string(output), want) || cmd.ProcessState.ExitCode() != 3 {
			t.Errorf("got %q and %v, want %q", output, cmd.ProcessState, want)
		}
	}
}

func TestThePickerDependsOnExactlyItsRelease(t *testing.T) {
	modules := t.TempDir()
	unpack(t, fakeRelease(t), "agtree", modules)
	text, err := os.ReadFile(filepath.Join(modules, "agtree", "package.json"))
	wanted := gjson.GetBytes(text, "optionalDependencies.agtree-"+runtime.GOOS+"-"+cpus[runtime.GOARCH]).Str
	if err != nil || wanted != "1.2.3" || gjson.GetBytes(text, "scripts").Exists() {
		t.Errorf("got %s, %v", text, err)
	}
}
