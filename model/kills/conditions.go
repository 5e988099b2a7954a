package kills

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A command often examines a pid before it kills it. Where that cannot be followed, the pid is no victim.

// purpose is what the statement at hand is run for.
type purpose uint8

const (
	toAct purpose = iota
	// toDecide is that of a condition or a substitution, on which later statements may depend.
	toDecide
	// toShow is that of a substitution in a message.
	toShow
)

func (s *shell) deciding(run func() output) output {
	defer s.usePurpose(toDecide)()
	return run()
}

// usePurpose sets the purpose, unless an outer statement has.
func (s *shell) usePurpose(p purpose) (undo func()) {
	was := s.purpose
	if was == toAct {
		s.purpose = p
	}
	return func() { s.purpose = was }
}

// asksOnlyWhetherItRuns is for `ps -p PID`, when nobody reads what that prints.
func asksOnlyWhetherItRuns(command syntax.Command) bool {
	c, isCall := command.(*syntax.CallExpr)
	return isCall && len(c.Args) == 3 && c.Args[0].Lit() == "ps" && c.Args[1].Lit() == "-p"
}

// examine is for a statement that cannot be followed. If it is a test, the command may kill only some of the pids that it is given.
func (s *shell) examine(node syntax.Node, args []string) {
	if s.purpose != toDecide || s.isPastLimit {
		return
	}
	s.forgetMentioned(node)
	for _, arg := range args {
		for segment := range strings.SplitSeq(arg, "/") {
			if pid, err := strconv.Atoi(segment); err == nil {
				s.examined[pid] = true
			}
		}
	}
}

func (s *shell) forgetMentioned(node syntax.Node) {
	for part := range syntax.Preorder(node) {
		if !s.spend(workPerVariable) {
			return
		}
		if parameter, isParameter := part.(*syntax.ParamExp); isParameter && parameter.Param != nil {
			s.variables[parameter.Param.Value] = unknown
		}
	}
}

func (s *shell) forgetAll() {
	s.spend(len(s.variables) * workPerVariable)
	for name := range s.variables {
		s.variables[name] = unknown
	}
}

// onlyTestsEmptiness is for the inside of [[ ]].
func onlyTestsEmptiness(test syntax.TestExpr) bool {
	switch t := test.(type) {
	case *syntax.Word:
		return true
	case *syntax.UnaryTest:
		isOfEmptiness := t.Op == syntax.TsNot || t.Op == syntax.TsEmpStr || t.Op == syntax.TsNempStr
		return isOfEmptiness && onlyTestsEmptiness(t.X)
	}
	return false
}
