package model

import (
	"iter"
	"slices"
	"strings"
)

// syntax says which of a program's options take a value.
type syntax struct {
	// short are the letters whose value is the rest of their word, or else the next word.
	short string
	// joined are the letters whose value is only ever the rest of their word.
	joined string
	// long are the names, with their dashes, whose value may be the next word.
	long []string
	// plus means that + starts a cluster too, as for a shell.
	plus bool
}

// option is one flag, with its dash or dashes, or else an operand, which has no name.
type option struct {
	name, value string
	// at is the place of the last word that it took.
	at int
}

// options reads arguments as getopt does. It is the one place that takes a cluster such as -itp80 apart.
func (s syntax) options(args []string) iter.Seq[option] {
	return func(yield func(option) bool) {
		onlyOperands := false
		for at := 0; at < len(args); at++ {
			var read []option
			switch arg := args[at]; {
			case onlyOperands || !s.isOption(arg):
				read = []option{{value: arg, at: at}}
			case arg == "--":
				onlyOperands = true
			case strings.HasPrefix(arg, "--"):
				read = []option{s.longOption(args, at)}
			default:
				read = s.cluster(args, at)
			}
			for _, o := range read {
				if !yield(o) {
					return
				}
				at = o.at
			}
		}
	}
}

func (s syntax) isOption(arg string) bool {
	return len(arg) > 1 && (arg[0] == '-' || (s.plus && arg[0] == '+'))
}

func (s syntax) longOption(args []string, at int) option {
	name, value, isJoined := strings.Cut(args[at], "=")
	if !isJoined && slices.Contains(s.long, name) {
		return withNextWord(name, args, at)
	}
	return option{name, value, at}
}

func (s syntax) cluster(args []string, at int) (read []option) {
	word := args[at]
	for i := 1; i < len(word); i++ {
		letter, rest := word[i:i+1], word[i+1:]
		name := word[:1] + letter
		takesValue := strings.Contains(s.short, letter)
		switch {
		case takesValue && rest == "":
			return append(read, withNextWord(name, args, at))
		case takesValue || strings.Contains(s.joined, letter) || strings.HasPrefix(rest, "="):
			return append(read, option{name, strings.TrimPrefix(rest, "="), at})
		}
		read = append(read, option{name: name, at: at})
	}
	return read
}

func withNextWord(name string, args []string, at int) option {
	if at+1 == len(args) {
		return option{name: name, at: at}
	}
	return option{name, args[at+1], at + 1}
}

// spelledOut returns a command line with each flag and each value as a word of its own.
func (s syntax) spelledOut(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	spelled := []string{argv[0]}
	for o := range s.options(argv[1:]) {
		spelled = append(spelled, o.name, o.value)
	}
	return slices.DeleteFunc(spelled, func(word string) bool { return word == "" })
}
