package kills

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/getopt"
)

// runFilter is for the programs that only handle text, on its way from one that finds pids to one that kills.
func runFilter(name string, c call) output {
	switch name {
	case "true", ":", "sleep":
		return noOutput
	case "echo":
		return echo(c.args)
	case "[", "test":
		return emptinessTest(c.args)
	}
	filter := filterOf(name, c.args)
	if filter == nil || !c.stdin.isKnown {
		return unknownOutput
	}
	kept := filter(lines(c.stdin.text))
	if len(kept) == 0 {
		return noOutput
	}
	return known(strings.Join(kept, "\n") + "\n")
}

func echo(args []string) output {
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return unknownOutput
	}
	return known(strings.Join(args, " ") + "\n")
}

// emptinessTest is known only if it asks no more than whether there is any pid.
func emptinessTest(args []string) output {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return slices.Contains([]string{"]", "!", "-n", "-z", "=", "!=", ""}, arg)
	})
	if len(operands) > 1 {
		return unknownOutput
	}
	return noOutput
}

func lines(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(s, "\n"), "\n")
}

func trimAll(all []string) []string {
	for i, line := range all {
		all[i] = strings.TrimSpace(line)
	}
	return all
}

type lineFilter func([]string) []string

// filterOf returns nil for a program, or a use of it, that is not known.
func filterOf(name string, args []string) lineFilter {
	written := strings.Join(args, " ")
	switch {
	case name == "grep":
		return grep(args)
	case name == "egrep":
		return grep(append([]string{"-E"}, args...))
	case name == "awk" && len(args) == 1:
		return awk(args[0])
	case name == "head" || name == "tail":
		return headOrTail(name, strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(written, "-"), "n")))
	case name == "uniq" && written == "":
		return slices.Compact
	case name == "sort" && (written == "" || written == "-u"):
		return func(all []string) []string { return slices.Compact(slices.Sorted(slices.Values(all))) }
	case name == "tr" && written == `\n  `:
		return func(all []string) []string { return []string{strings.Join(all, " ")} }
	}
	return nil
}

func grep(args []string) lineFilter {
	o := options{getopt.Syntax{}, "-v -i -E -F -w -x"}
	flags, operands := o.Mixed(args)
	if !o.knows(flags) || len(operands) != 1 {
		return nil
	}
	pattern := compile(operands[0], dialect{
		isBasic: !flags.Has("-E"), isFixed: flags.Has("-F"),
		isWhole: flags.Has("-x"), isWord: flags.Has("-w"), ignoresCase: flags.Has("-i"),
	})
	if pattern == nil {
		return nil
	}
	return func(all []string) []string {
		return slices.DeleteFunc(all, func(line string) bool { return pattern.MatchString(line) == flags.Has("-v") })
	}
}

var awkProgram = text.Pattern(`^\s*(?:(NR\s*(?:>|!=)\s*1)|/([^/]+)/)?\s*\{\s*print\s*\$([1-3])\s*;?\s*\}\s*$`)

// awk knows the programs that print one column: of every line, of all but the heading, or of those that match a pattern.
func awk(program string) lineFilter {
	parts := awkProgram().FindStringSubmatch(program)
	if parts == nil {
		return nil
	}
	skipsHeading, column := parts[1] != "", int(parts[3][0]-'1')
	pattern := compile(cmp.Or(parts[2], "."), dialect{})
	if pattern == nil {
		return nil
	}
	return func(all []string) (cells []string) {
		for i, line := range all {
			isPicked := (i > 0 || !skipsHeading) && pattern.MatchString(line)
			if fields := strings.Fields(line); isPicked && column < len(fields) {
				cells = append(cells, fields[column])
			}
		}
		return cells
	}
}

// headOrTail is given a count such as 1 or +2.
func headOrTail(name, written string) lineFilter {
	count, err := strconv.Atoi(cmp.Or(written, "10"))
	if err != nil || count < 1 {
		return nil
	}
	return func(all []string) []string {
		switch {
		case name == "head":
			return all[:min(count, len(all))]
		case strings.HasPrefix(written, "+"):
			return all[min(count-1, len(all)):]
		}
		return all[max(len(all)-count, 0):]
	}
}
