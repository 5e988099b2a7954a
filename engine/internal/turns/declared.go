package turns

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model/agents"
)

// Declared returns the model.Facts.Declared of our own home.
func (r *Reader) Declared() map[string][]int {
	declared, _ := reserve.Alone(&r.listing, r.wait, listStatusFiles)
	return declared
}

func listStatusFiles() map[string][]int {
	declared := map[string][]int{}
	for _, kind := range agents.With(func(a *agents.Agent) bool { return a.StatusFiles != "" }) {
		a := agents.Find(kind)
		folder := filepath.Join(a.Home.Path(os.Getenv), a.StatusFiles)
		if !filepath.IsAbs(folder) {
			continue
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			digits, isStatus := strings.CutSuffix(entry.Name(), ".json")
			if pid, err := strconv.Atoi(digits); err == nil && isStatus {
				declared[kind] = append(declared[kind], pid)
			}
		}
	}
	return declared
}
