// Package shell reads the scripts that shells run.
//
// Its one rule: it runs nothing, and a script that it cannot parse is of no known shape.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MostScript is the length of the longest script that is parsed.
const MostScript = 16 << 10

// Poll is a script whose loops do nothing but check and sleep.
type Poll struct {
	// Sleeps are the arguments of sleep in those loops. One that is not a plain word is "".
	Sleeps []string
	// IsFromStart means that the script has one such loop, and nothing before it that takes time.
	IsFromStart bool
}

// HasSleep reports whether a sleep with this argument may be one of its loops'.
func (p Poll) HasSleep(argument string) bool {
	return slices.Contains(p.Sleeps, argument) || slices.Contains(p.Sleeps, "")
}

// PollIn returns the zero Poll for a script that has no loop which sleeps, or that does work in one.
func PollIn(script string) Poll {
	if len(script) > MostScript {
		return Poll{}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return Poll{}
	}
	var poll Poll
	var loops []syntax.Node
	for node := range syntax.Preorder(file) {
		l := readLoop(node)
		if len(l.sleeps) == 0 {
			continue // if it sleeps at all, no sleep of the Poll is that one
		}
		if !l.onlyPolls() {
			return Poll{}
		}
		poll.Sleeps = append(poll.Sleeps, l.sleeps...)
		loops = append(loops, node)
	}
	poll.IsFromStart = len(loops) == 1 && firstSlowCommand(file.Stmts) == loops[0]
	return poll
}

// loop is what one round of a loop does.
type loop struct {
	sleeps []string
	// checks means that it asks whether to end. works means that it runs anything else, or writes to a file.
	checks, prints, works bool
}

// onlyPolls lets a loop print only while it waits for something. Otherwise what it prints is its work.
func (l *loop) onlyPolls() bool { return !l.works && (l.checks || !l.prints) }

func readLoop(node syntax.Node) (l loop) {
	switch clause := node.(type) {
	case *syntax.WhileClause:
		l.addCondition(clause.Cond...)
		l.addAll(clause.Do)
	case *syntax.ForClause:
		l.addAll(clause.Do)
		l.works = l.works || !l.checks // it only goes through its list
	}
	return l
}

func (l *loop) addAll(statements []*syntax.Stmt) {
	if leaves(statements) {
		return // what runs on the way out is no part of a round
	}
	for _, s := range statements {
		l.add(s)
	}
}

func (l *loop) add(s *syntax.Stmt) {
	l.works = l.works || writesFile(s)
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		l.addCall(command)
	case *syntax.BinaryCmd:
		l.addBinary(command)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			l.addCondition(branch.Cond...)
			l.addAll(branch.Then)
		}
	case *syntax.CaseClause:
		l.checks = true
		for _, item := range command.Items {
			l.addAll(item.Stmts)
		}
	case *syntax.Block:
		l.addAll(command.Stmts)
	case *syntax.WhileClause, *syntax.ForClause: // whatever follows the inner loop is done again and again
		l.sleeps = append(l.sleeps, readLoop(command).sleeps...)
		l.works = true
	case *syntax.ArithmCmd, *syntax.TestClause, *syntax.LetClause, *syntax.DeclClause:
	default:
		l.works = true
	}
}

// addBinary takes the first command for a check in the likes of `check && break`.
func (l *loop) addBinary(b *syntax.BinaryCmd) {
	switch {
	case b.Op != syntax.AndStmt && b.Op != syntax.OrStmt:
		l.works = true
	case leaves([]*syntax.Stmt{b.Y}):
		l.addCondition(b.X)
	default:
		l.add(b.X)
		l.add(b.Y)
	}
}

func (l *loop) addCall(call *syntax.CallExpr) {
	switch name := nameOf(call); {
	case len(call.Args) == 0: // it only sets variables
	case name == "sleep" && len(call.Args) == 2:
		l.sleeps = append(l.sleeps, call.Args[1].Lit())
	case name == "echo" || name == "printf" || name == "date":
		l.prints = true
	case !slices.Contains([]string{":", "true", "continue", "[", "test"}, name):
		l.works = true
	}
}

// addCondition reads the commands whose status a loop goes by.
func (l *loop) addCondition(statements ...*syntax.Stmt) {
	for _, s := range statements {
		l.works = l.works || writesFile(s)
		switch name := nameOf(s.Cmd); {
		case name == "read":
			l.works = true // it goes through its input
		case name == "sleep":
			l.add(s)
		case name != ":" && name != "true" && !onlyCounts(s):
			l.checks = true
		}
	}
}

// onlyCounts is for a condition that compares numbers and runs nothing, as a loop does that makes so many rounds.
func onlyCounts(s *syntax.Stmt) (comparesNumbers bool) {
	for node := range syntax.Preorder(s) {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.BinaryCmd:
			return false
		case *syntax.ArithmCmd:
			comparesNumbers = true
		case *syntax.BinaryTest:
			comparesNumbers = comparesNumbers || slices.Contains(inequalities, node.Op.String())
		case *syntax.Lit:
			comparesNumbers = comparesNumbers || slices.Contains(inequalities, node.Value)
		}
	}
	return comparesNumbers
}

var inequalities = []string{"-lt", "-le", "-gt", "-ge"}

// leaves reports whether some statements end by leaving the loop.
func leaves(statements []*syntax.Stmt) bool {
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	if block, isBlock := last.Cmd.(*syntax.Block); isBlock {
		return leaves(block.Stmts)
	}
	return slices.Contains([]string{"break", "exit", "return"}, nameOf(last.Cmd))
}

func writesFile(s *syntax.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		isOutput := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, r.Op)
		return isOutput && r.Word.Lit() != "/dev/null"
	})
}

// firstSlowCommand returns the first that is not over at once, or nil.
func firstSlowCommand(statements []*syntax.Stmt) syntax.Node {
	for _, s := range statements {
		var slow syntax.Node = s.Cmd
		switch command := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			slow = firstSlowCommand([]*syntax.Stmt{command.X, command.Y})
		case *syntax.CallExpr:
			if isInstant(command) {
				slow = nil
			}
		}
		if slow != nil {
			return slow
		}
	}
	return nil
}

func isInstant(call *syntax.CallExpr) bool {
	for node := range syntax.Preorder(call) {
		if _, runsCommand := node.(*syntax.CmdSubst); runsCommand {
			return false
		}
	}
	return len(call.Args) == 0 || slices.Contains([]string{"cd", "echo", "set"}, nameOf(call))
}

// nameOf returns the program that a simple command runs, or "".
func nameOf(command syntax.Command) string {
	call, isCall := command.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return ""
	}
	return call.Args[0].Lit()
}
