package catalog

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
)

// Check reports a mistake in a user's entry, and the key that holds it.
func (k *Kind) Check() (key string, err error) {
	if !regexp.MustCompile(`^[\w.-]+$`).MatchString(k.Name) {
		return "kind", errors.New(`an agent needs a one-word kind, such as kind = "mybot"`)
	}
	sources := agents.With(func(a *agents.Agent) bool { return a.Status != nil })
	if k.TurnSource != "" && !slices.Contains(sources, k.TurnSource) {
		return "turn_source", fmt.Errorf("turn_source is %q; use one of %s", k.TurnSource, strings.Join(sources, ", "))
	}
	name, nameOrPair := regexp.MustCompile(`^\w+$`), regexp.MustCompile(`^\w+(=.+)?$`)
	for _, field := range []struct {
		key     string
		markers []string
		shape   *regexp.Regexp
	}{
		{"pid_markers", k.PIDMarkers, name},
		{"session_markers", k.SessionMarkers, name},
		{"kind_markers", k.KindMarkers, nameOrPair},
	} {
		for _, marker := range field.markers {
			if !field.shape.MatchString(marker) {
				return field.key, fmt.Errorf("%q is not the name of an environment variable", marker)
			}
		}
	}
	return k.check(builtin().Kind(k.Name) == nil)
}

// Check reports a mistake in a user's entry, and the key that holds it.
func (s *Spare) Check() (key string, err error) {
	if strings.TrimSpace(s.Name) == "" {
		return "name", errors.New(`a spared program needs a name, such as name = "build server"`)
	}
	return s.check(true)
}

// Check reports a mistake in a user's entry, and the key that holds it.
func (d *Delicate) Check() (key string, err error) {
	if strings.TrimSpace(d.Name) == "" {
		return "name", errors.New(`a delicate program needs a name, such as name = "migration tool"`)
	}
	return d.check(true)
}

func (m *Match) check(needsProgram bool) (key string, err error) {
	if needsProgram && len(m.Programs)+len(m.Scripts) == 0 {
		return "", errors.New("this entry matches nothing; give it programs or scripts")
	}
	for i, patterns := range [][]string{m.Programs, m.Scripts, m.WithArgs, m.UnlessArgs, m.UnlessCommands} {
		key := [...]string{"programs", "scripts", "with_args", "unless_args", "unless_commands"}[i]
		for _, pattern := range patterns {
			if _, err := path.Match(pattern, ""); err != nil || strings.Trim(pattern, "*/ ") == "" {
				return key, fmt.Errorf("%q is not a usable pattern; write a name, or the end of a path, with * as a wildcard", pattern)
			}
			if why := neverMatches(strings.TrimSpace(pattern)); why != "" && (key == "programs" || key == "scripts") {
				return key, fmt.Errorf("%q can never match: %s", pattern, why)
			}
		}
	}
	return "", nil
}

// neverMatches says why no path can fit a pattern, or "".
func neverMatches(pattern string) string {
	first, rest, spaced := strings.Cut(pattern, " ")
	switch segments := strings.Split(pattern, "/"); {
	case strings.HasPrefix(pattern, "~") || regexp.MustCompile(`\$(\w|\{)`).MatchString(pattern):
		return "only ~/ and $HOME/ at its start are expanded, and only when HOME is set"
	case strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$"):
		return "it is not a regular expression; write a name, with * as a wildcard"
	case strings.HasSuffix(pattern, "/"):
		return "it names a folder; add * for the programs in it"
	case regexp.MustCompile(`\{.*,.*\}|\|`).MatchString(pattern):
		return "it has no alternatives; list each as a pattern of its own"
	case slices.Contains(segments[1:], ".."):
		return "write the path without .."
	case slices.Contains(segments[1:], ""):
		return "it has two slashes in a row"
	case spaced && strings.HasPrefix(rest, "-"):
		return "it is matched against a path alone; put the arguments in with_args"
	case spaced && cmdline.IsInterpreter(cmdline.Base(first)):
		return "it is matched against a path alone; put what " + first + " runs in scripts"
	case regexp.MustCompile(`^[A-Za-z]:\\|\w\\\w`).MatchString(pattern):
		return "a backslash escapes the next character; write paths with /"
	}
	return ""
}
