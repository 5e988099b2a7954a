package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/catalog"
)

var (
	homePrefix = text.Pattern(`^(~|\$HOME|\$\{HOME\})/`)
	wildcard   = text.Pattern(`[*?[\\]`)
)

// expandHome puts the user's home into each pattern that starts with it. Where its folder is
// reached through a link it gives both paths, since the kernel names an executable by the real one.
func expandHome(m *catalog.Match) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return
	}
	literal := func(dir string) string { return wildcard().ReplaceAllString(strings.TrimSuffix(dir, "/"), `\$0`) + "/" }
	for _, patterns := range []*[]string{&m.Programs, &m.Scripts, &m.WithArgs, &m.UnlessArgs} {
		for i, pattern := range *patterns {
			pattern = strings.TrimSpace(pattern)
			rest := homePrefix().ReplaceAllString(pattern, "")
			if rest == pattern {
				continue
			}
			(*patterns)[i] = literal(filepath.Clean(home)) + rest
			plain := strings.LastIndexByte(rest[:wildcard().FindStringIndex(rest + "*")[0]], '/') + 1
			folder := filepath.Join(home, rest[:plain])
			if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
				*patterns = append(*patterns, literal(resolved)+rest[plain:])
			}
		}
	}
}
