package hook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

const mostPorts, mostCandidates, longestFolder = 2, 16, 120

// inUse is how programs say that a port is taken.
var inUse = []string{
	"EADDRINUSE", "already in use", "Address in use", "address in use", " is in use", "port is already allocated",
	"already running on port", " is already used",
}

// notPorts are the numbers of a file's line, as grep prints it, and of a time to wait.
var notPorts = text.Pattern(`(?m)^[^\s:]+\.\w+:\d+:|\b(?:timeout|sleep) +\d+`)

// portLines says who has the port that a command has failed to take.
func (r *run) portLines() (lines []string) {
	complaints := complaintsIn(r.input.output())
	if len(complaints) == 0 {
		return nil
	}
	// Many programs do not say which port it was, but their command does.
	named, given := portsIn(complaints...), portsIn(r.input.command())
	holders := r.holdersOf(slices.Concat(named, given))
	for _, ports := range [][]int{named, given} {
		for _, port := range ports {
			if holder, isTaken := holders[port]; isTaken && len(lines) < mostPorts {
				lines = append(lines, portLine(port, holder))
			}
		}
		if len(lines) > 0 {
			break
		}
	}
	return lines
}

// holdersOf leaves the hook half of its time.
func (r *run) holdersOf(ports []int) map[int]view.Ownership {
	if len(ports) == 0 {
		return nil
	}
	holders, _ := reserve.Try(timeLimit/2, func() (map[int]view.Ownership, error) {
		e, err := r.openEngine()
		if err != nil {
			return nil, err
		}
		return e.PortHolders(context.Background(), ports, r.input.caller())
	})
	return holders
}

// complaintsIn returns the lines of some output that tell of an address in use.
func complaintsIn(output string) (complaints []string) {
	const longest = 1000
	for line := range strings.Lines(output) {
		complains := len(line) <= longest && slices.ContainsFunc(inUse, func(words string) bool { return strings.Contains(line, words) })
		if complains && len(complaints) < mostCandidates {
			complaints = append(complaints, ansi.Strip(line))
		}
	}
	return complaints
}

// portsIn returns the numbers that could be ports. Those under 80 are more often a time of day.
func portsIn(texts ...string) (ports []int) {
	const lowest = 80
	isNoDigit := func(r rune) bool { return r < '0' || r > '9' }
	for digits := range strings.FieldsFuncSeq(notPorts().ReplaceAllString(strings.Join(texts, "\n"), ""), isNoDigit) {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err == nil && port >= lowest && len(ports) < mostCandidates && !slices.Contains(ports, int(port)) {
			ports = append(ports, int(port))
		}
	}
	return ports
}

func portLine(port int, holder view.Ownership) string {
	if holder.Program == "" {
		return fmt.Sprintf("agtree: port %d is held by a process that cannot be seen, such as another user's or a container's.", port)
	}
	line := fmt.Sprintf("agtree: port %d is held by %s, which %s.", port, label(holder.Program, holder.PID), holder.Whose)
	if holder.Folder != "" {
		line += " It runs in " + text.Quoted(holder.Folder, longestFolder) + "."
	}
	return line
}
