package reserve

import (
	"os"
	"strconv"
	"strings"
)

// When memory runs out, Linux kills the process that has the most. In a tree of many small ones that would be agtree.
// The score adds so many thousandths of all memory to a process's own.
const oomScore, oomMargin = "/proc/self/oom_score_adj", 200

func shiftOOMScore(by int) (undo func()) {
	was, err := os.ReadFile(oomScore)
	score, parseErr := strconv.Atoi(strings.TrimSpace(string(was)))
	if err != nil || parseErr != nil || os.WriteFile(oomScore, []byte(strconv.Itoa(min(max(score+by, -999), 1000))), 0) != nil {
		return func() {}
	}
	return func() { _ = os.WriteFile(oomScore, was, 0) }
}

// ExposeChildren makes the kernel kill what is started until undo before this process, when memory runs out.
func ExposeChildren() (undo func()) { return shiftOOMScore(oomMargin) }

// Shelter makes the kernel kill others before this process, when memory runs out. Only root may.
func Shelter() { shiftOOMScore(-oomMargin) }
