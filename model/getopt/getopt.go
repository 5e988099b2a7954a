// Package getopt reads another program's command line. It is the one place that takes a cluster such as -itp80 apart.
package getopt

import (
	"iter"
	"slices"
	"strings"
)

// Syntax says which of a program's options take a value.
type Syntax struct {
	// Short are the letters whose value is the rest of their word, or else the next word.
	Short string
	// Joined are the letters whose value is only ever the rest of their word.
	Joined string
	// Long are the names, with their dashes, whose value may be the next word.
	Long []string
	// Switches, if set, takes the place of Long. They are the only long names that take no value.
	Switches []string
	// Plus means that + starts a cluster too, as for a shell.
	Plus bool
}

// Option is one flag, with its dash or dashes, or else an operand, which has no name.
type Option struct {
	Name, Value string
	// At is the place of the last word that it took.
	At int
}

// Options reads arguments as getopt does.
func (s Syntax) Options(args []string) iter.Seq[Option] {
	return func(yield func(Option) bool) {
		onlyOperands := false
		for at := 0; at < len(args); at++ {
			var read []Option
			switch arg := args[at]; {
			case onlyOperands || !s.isOption(arg):
				read = []Option{{Value: arg, At: at}}
			case arg == "--":
				onlyOperands = true
			case strings.HasPrefix(arg, "--"):
				read = []Option{s.longOption(args, at)}
			default:
				read = s.cluster(args, at)
			}
			for _, o := range read {
				if !yield(o) {
					return
				}
				at = o.At
			}
		}
	}
}

func (s Syntax) isOption(arg string) bool {
	return len(arg) > 1 && (arg[0] == '-' || (s.Plus && arg[0] == '+'))
}

func (s Syntax) longOption(args []string, at int) Option {
	name, value, isJoined := strings.Cut(args[at], "=")
	if !isJoined && s.takesValue(name) {
		return withNextWord(name, args, at)
	}
	return Option{name, value, at}
}

func (s Syntax) takesValue(long string) bool {
	if s.Switches != nil {
		return !slices.Contains(s.Switches, long)
	}
	return slices.Contains(s.Long, long)
}

func (s Syntax) cluster(args []string, at int) (read []Option) {
	word := args[at]
	for i := 1; i < len(word); i++ {
		letter, rest := word[i:i+1], word[i+1:]
		name := word[:1] + letter
		takesValue := strings.Contains(s.Short, letter)
		switch {
		case takesValue && rest == "":
			return append(read, withNextWord(name, args, at))
		case takesValue || strings.Contains(s.Joined, letter) || strings.HasPrefix(rest, "="):
			return append(read, Option{name, strings.TrimPrefix(rest, "="), at})
		}
		read = append(read, Option{Name: name, At: at})
	}
	return read
}

func withNextWord(name string, args []string, at int) Option {
	if at+1 == len(args) {
		return Option{Name: name, At: at}
	}
	return Option{name, args[at+1], at + 1}
}

// SpelledOut returns a command line with each flag and each value as a word of its own.
func (s Syntax) SpelledOut(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	spelled := []string{argv[0]}
	for o := range s.Options(argv[1:]) {
		spelled = append(spelled, o.Name, o.Value)
	}
	return slices.DeleteFunc(spelled, func(word string) bool { return word == "" })
}

// Flags are the options of one command.
type Flags []Option

// Leading returns the flags before the first operand, and the words from that operand on.
func (s Syntax) Leading(args []string) (flags Flags, rest []string) {
	for o := range s.Options(args) {
		if o.Name == "" {
			return flags, args[o.At:]
		}
		flags = append(flags, o)
	}
	return flags, nil
}

// Mixed returns the flags and the operands of a command that takes them in any order.
func (s Syntax) Mixed(args []string) (flags Flags, operands []string) {
	for o := range s.Options(args) {
		if o.Name == "" {
			operands = append(operands, o.Value)
		} else {
			flags = append(flags, o)
		}
	}
	return flags, operands
}

// Has reports whether a flag with one of these names is given, other than as false.
func (f Flags) Has(names ...string) bool {
	return slices.ContainsFunc(f.Values(names...), func(value string) bool { return value != "false" })
}

// Values returns the value of each flag with one of these names.
func (f Flags) Values(names ...string) (values []string) {
	for _, o := range f {
		if slices.Contains(names, o.Name) {
			values = append(values, o.Value)
		}
	}
	return values
}

// Value returns the first of Values, or "".
func (f Flags) Value(names ...string) string { return append(f.Values(names...), "")[0] }
