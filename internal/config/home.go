package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agtree/agtree/model"
)

var (
	homePrefix = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\})/`)
	wildcard   = regexp.MustCompile(`[*?[\\]`)
)

// expandHome puts the user's home into each pattern that starts with it. Where that is
// reached through a link it gives both paths, since the kernel names an executable by the real one.
func expandHome(m *model.Match) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return
	}
	homes := []string{filepath.Clean(home)}
	if real, err := filepath.EvalSymlinks(home); err == nil && real != homes[0] {
		homes = append(homes, real)
	}
	for _, patterns := range []*[]string{&m.Programs, &m.Scripts, &m.WithArgs, &m.UnlessArgs} {
		var expanded []string
		for _, pattern := range *patterns {
			prefix := homePrefix.FindString(strings.TrimSpace(pattern))
			if prefix == "" {
				expanded = append(expanded, pattern)
				continue
			}
			for _, home := range homes {
				literal := wildcard.ReplaceAllString(strings.TrimSuffix(home, "/"), `\$0`)
				expanded = append(expanded, literal+"/"+strings.TrimSpace(pattern)[len(prefix):])
			}
		}
		*patterns = expanded
	}
}
