package git

import (
	"os"
	"path/filepath"
	"time"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
)

// unfinished has the files that git keeps while an operation is under way. The first that exists counts.
var unfinished = []struct{ file, what string }{
	{"rebase-merge/autostash", rebaseWithStash},
	{"rebase-apply/autostash", rebaseWithStash},
	{"rebase-apply/applying", "patches are half applied; `git am --abort` undoes them"},
	{"rebase-merge", rebase},
	{"rebase-apply", rebase},
	{"MERGE_AUTOSTASH", "a merge is unfinished, and holds the uncommitted edits; `git merge --abort` brings them back"},
	{"MERGE_HEAD", "a merge is unfinished; `git merge --abort` undoes it"},
	{"CHERRY_PICK_HEAD", "a cherry-pick is unfinished; `git cherry-pick --abort` undoes it"},
	{"REVERT_HEAD", "a revert is unfinished; `git revert --abort` undoes it"},
}

const (
	rebase          = "a rebase is unfinished; `git rebase --abort` undoes it"
	rebaseWithStash = "a rebase is unfinished, and holds the uncommitted edits; `git rebase --abort` brings them back"
)

// Unfinished says what git has left half done in the repository of a folder, or "".
func Unfinished(folder string) string {
	const patience = 200 * time.Millisecond
	if !filepath.IsAbs(folder) {
		return ""
	}
	words, _ := reserve.Within(patience, func() string {
		if gitDir := find(folder).gitDir; gitDir != "" {
			return text.Join("; ", operationIn(gitDir), lockIn(gitDir))
		}
		return ""
	})
	if words == "" {
		return ""
	}
	return "in " + folder + ", " + words
}

func operationIn(gitDir string) string {
	for _, sign := range unfinished {
		if exists(filepath.Join(gitDir, sign.file)) {
			return sign.what
		}
	}
	return ""
}

func lockIn(gitDir string) string {
	lock := filepath.Join(gitDir, "index.lock")
	if !exists(lock) {
		return ""
	}
	return "the index is locked; delete " + lock + " if no other git is running"
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
