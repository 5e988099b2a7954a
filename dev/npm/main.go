// Command npm packs GoReleaser's binaries as npm packages: one for each platform, and one that picks among them.
//
// Its one rule: no package has an install script. It runs in the repository's root, and writes to dist/npm.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	name        = "agtree"
	description = "Watch coding agents' process trees, and stop one with a key"
	binaryPath  = "bin/agtree"
)

//go:embed agtree.sh
var picker []byte

// cpus are Node's names for Go's architectures.
var cpus = map[string]string{"amd64": "x64", "arm64": "arm64"}

// manifest is a package.json.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	License     string            `json:"license"`
	Repository  map[string]string `json:"repository"`
	OS          []string          `json:"os"`
	CPU         []string          `json:"cpu,omitempty"`
	Bin         map[string]string `json:"bin,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
}

type file struct {
	name string
	data []byte
	mode int64
}

func main() {
	if err := packAll("."); err != nil {
		log.Fatal(err)
	}
}

func packAll(root string) error {
	metadata, metadataErr := os.ReadFile(filepath.Join(root, "dist", "metadata.json"))
	artifacts, artifactsErr := os.ReadFile(filepath.Join(root, "dist", "artifacts.json"))
	if err := errors.Join(metadataErr, artifactsErr); err != nil {
		return err
	}
	version, _, _ := strings.Cut(gjson.GetBytes(metadata, "version").Str, "+") // npm ignores the commit there
	repository := map[string]string{"type": "git", "url": "git+https://github.com/agtree/agtree.git"}
	common := manifest{Version: version, License: "MIT", Repository: repository}

	top := common
	top.Name = name
	top.Description = description
	top.OS = []string{"darwin", "linux"}
	top.Bin = map[string]string{name: binaryPath}
	top.Optional = map[string]string{}

	for _, artifact := range gjson.GetBytes(artifacts, `#(type=="Binary")#`).Array() {
		binary, err := os.ReadFile(filepath.Join(root, artifact.Get("path").Str))
		if err != nil {
			return err
		}
		system, cpu := artifact.Get("goos").Str, cpus[artifact.Get("goarch").Str]
		platform := common
		platform.Name = name + "-" + system + "-" + cpu
		platform.Description = fmt.Sprintf("The binary of %s for %s on %s", name, system, cpu)
		platform.OS = []string{system}
		platform.CPU = []string{cpu}
		if err := pack(root, platform, binary, "LICENSE"); err != nil {
			return err
		}
		top.Optional[platform.Name] = version
	}
	return pack(root, top, picker, "LICENSE", "README.md")
}

// pack writes one package, with a program and some of the repository's files.
func pack(root string, m manifest, program []byte, documents ...string) error {
	packageJSON, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	content := []file{{"package.json", packageJSON, 0o644}, {binaryPath, program, 0o755}}
	for _, document := range documents {
		text, err := os.ReadFile(filepath.Join(root, document))
		if err != nil {
			return err
		}
		content = append(content, file{document, text, 0o644})
	}
	return writeTarball(filepath.Join(root, "dist", "npm", m.Name+"-"+m.Version+".tgz"), content)
}

func writeTarball(path string, content []file) error {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, f := range content {
		header := &tar.Header{Name: "package/" + f.name, Mode: f.mode, Size: int64(len(f.data))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), compressor.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
