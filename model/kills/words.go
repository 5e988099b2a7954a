package kills

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands in a word for a part whose value cannot be told. No real argument can hold it.
	unknown = "\x00"
	// ownJob is the value of $! and $$. They name what the command itself has started, as %1 does.
	ownJob = "%%"
	// gap stands between two words. In the value of an array it does so even inside quotes.
	gap = "\x01"
)

func isUnknown(word string) bool { return strings.Contains(word, unknown) }

func (s *shell) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		switch {
		case a.Name == nil || a.Naked:
		case a.Append || a.Index != nil:
			s.variables[a.Name.Value] = unknown
		case a.Array != nil:
			s.variables[a.Name.Value] = s.array(a.Array)
		case a.Value == nil:
			s.variables[a.Name.Value] = ""
		default:
			s.variables[a.Name.Value] = s.joinParts(a.Value.Parts, unescape)
		}
	}
}

// array returns each element with a gap before it, by which parameter knows it for one.
func (s *shell) array(array *syntax.ArrayExpr) string {
	elements := []string{""}
	for _, element := range array.Elems {
		if element.Index != nil || element.Value == nil {
			return unknown
		}
		elements = append(elements, s.expand(element.Value)...)
	}
	return strings.Join(elements, gap)
}

// expandAll returns the arguments that some words become.
func (s *shell) expandAll(words []*syntax.Word) (args []string) {
	for _, word := range words {
		args = append(args, s.expand(word)...)
	}
	return args
}

// expand splits what is substituted outside quotes at white space, as a shell does.
func (s *shell) expand(word *syntax.Word) []string {
	var joined strings.Builder
	hasQuotes := false
	for i, part := range word.Parts {
		value := s.valueOf(part, unescape)
		switch p := part.(type) {
		case *syntax.Lit:
			if i == 0 && strings.HasPrefix(p.Value, "~/") {
				value = s.variables["HOME"] + value[1:]
			}
		case *syntax.ParamExp, *syntax.CmdSubst:
			value = strings.NewReplacer(" ", gap, "\t", gap, "\n", gap).Replace(value)
		case *syntax.SglQuoted, *syntax.DblQuoted:
			hasQuotes = true
		}
		joined.WriteString(value)
	}
	if joined.Len() == 0 && hasQuotes {
		return []string{""}
	}
	return strings.FieldsFunc(joined.String(), func(r rune) bool { return string(r) == gap })
}

func (s *shell) joinParts(parts []syntax.WordPart, unescape func(string) string) string {
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(s.valueOf(part, unescape))
	}
	return joined.String()
}

func (s *shell) valueOf(part syntax.WordPart, unescape func(string) string) (value string) {
	value = unknown
	switch p := part.(type) {
	case *syntax.Lit:
		value = unescape(p.Value)
	case *syntax.SglQuoted:
		if !p.Dollar {
			value = p.Value
		}
	case *syntax.DblQuoted:
		value = s.joinParts(p.Parts, unescapeInQuotes)
	case *syntax.ParamExp:
		value = s.parameter(p)
	case *syntax.CmdSubst:
		if printed := s.deciding(func() output { return s.runAll(p.Stmts, unknownOutput) }); printed.isKnown {
			value = strings.TrimRight(printed.text, "\n")
		}
	}
	const workPerByte = 4
	if !s.spend(len(value) * workPerByte) {
		return unknown
	}
	return value
}

// parameter knows only the plain forms $NAME and ${NAME}, and ${NAME[@]} of an array.
func (s *shell) parameter(p *syntax.ParamExp) string {
	if p.Param == nil {
		return unknown
	}
	name := p.Param.Value
	extra := int(p.End().Offset()-p.Pos().Offset()) - len("${}") - len(name)
	value, isSet := s.variables[name]
	isPlain := p.Short || extra == 0
	if strings.HasPrefix(value, gap) {
		index, isWord := p.Index.(*syntax.Word)
		isPlain = isWord && index.Lit() == "@" && extra == len("[@]")
	}
	s.needs.Processes = s.needs.Processes || name == "PPID"
	switch {
	case isPlain && (name == "!" || name == "$"):
		return ownJob
	case isPlain && isSet:
		return value
	}
	return unknown
}

func unescape(literal string) string { return withoutBackslashes(literal, "") }

func unescapeInQuotes(literal string) string { return withoutBackslashes(literal, "$`\"\\") }

// withoutBackslashes drops those before some characters, or before any if none is given.
func withoutBackslashes(literal, before string) string {
	var plain []byte
	for i := 0; i < len(literal); i++ {
		hasNext := i+1 < len(literal)
		if literal[i] == '\\' && hasNext && (before == "" || strings.IndexByte(before, literal[i+1]) >= 0) {
			i++
		}
		plain = append(plain, literal[i])
	}
	return string(plain)
}
