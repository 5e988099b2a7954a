// Package git says which git project and branch a folder is in.
//
// Its one rule: it reads git's files, and never runs git, whose config can run anything.
package git

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/roundrobin"
)

// Place is where in git a folder is. Both are empty outside a repository.
type Place struct {
	// Project is the repository's name, and the folder's if that lies below its top.
	Project string
	// Branch is a short commit id if no branch is checked out.
	Branch string
}

// tree is a working tree. It is looked for only now and then, unlike its HEAD.
type tree struct {
	gitDir, project string
	// worktree is the name of a linked one, and below the folder's if that is not the top.
	worktree, below string
	found           time.Time
}

// Finder remembers each folder's working tree. The zero value is ready, and safe for concurrent use.
type Finder struct {
	busy  atomic.Bool
	trees map[string]tree
	heads roundrobin.Answers[string, struct{}, Place]
}

// Places returns those of some folders; or nil if that takes too long, as on a dead mount.
// Unless afresh, many folders take turns to be read.
func (f *Finder) Places(folders []string, afresh bool) map[string]Place {
	const patience, searchEvery = 200 * time.Millisecond, 30 * time.Second
	if len(folders) == 0 {
		return nil
	}
	places, _ := reserve.Alone(&f.busy, patience, func() map[string]Place {
		f.heads.Begin(afresh)
		if f.trees == nil || len(f.trees) > 2*len(folders) {
			f.trees = map[string]tree{}
		}
		places := make(map[string]Place, len(folders))
		for _, folder := range folders {
			if filepath.IsAbs(folder) {
				places[folder] = f.heads.Get(folder, struct{}{}, func() Place {
					if time.Since(f.trees[folder].found) > searchEvery {
						f.trees[folder] = find(folder)
					}
					return f.trees[folder].place()
				})
			}
		}
		return places
	})
	return places
}

func firstLine(path string) string {
	content, _, _ := files.Read(path, 4<<10)
	line, _, _ := strings.Cut(string(files.UTF8(content)), "\n")
	return strings.TrimSpace(line)
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func find(folder string) tree {
	t := tree{found: time.Now()}
	for top := folder; top != filepath.Dir(top); top = filepath.Dir(top) {
		gitDir := filepath.Join(top, ".git")
		if target, linked := strings.CutPrefix(firstLine(gitDir), "gitdir:"); linked {
			gitDir = relativeTo(top, strings.TrimSpace(target))
		}
		if firstLine(filepath.Join(gitDir, "HEAD")) == "" {
			continue
		}
		t.gitDir, t.project = gitDir, filepath.Base(top)
		if top != folder {
			t.below = "/" + filepath.Base(folder)
		}
		if common := firstLine(filepath.Join(gitDir, "commondir")); common != "" {
			main := relativeTo(gitDir, common)
			if strings.HasPrefix(filepath.Base(main), ".") { // .git, or a bare one such as .bare
				main = filepath.Dir(main)
			}
			t.project, t.worktree = strings.TrimSuffix(filepath.Base(main), ".git"), filepath.Base(gitDir)
		}
		break
	}
	return t
}

func (t tree) place() Place {
	const shortID = 7
	if t.gitDir == "" {
		return Place{}
	}
	head := firstLine(filepath.Join(t.gitDir, "HEAD"))
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case onBranch && branch != ".invalid": // which is all that the HEAD of a reftable says
		return Place{t.project + t.below, branch}
	case strings.Trim(head, "0123456789abcdef") != "":
		head = ""
	}
	// Without a branch, only its own name tells one worktree from another.
	return Place{cmp.Or(t.worktree, t.project) + t.below, head[:min(len(head), shortID)]}
}
