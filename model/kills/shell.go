package kills

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// output is what a command prints, or reads.
type output struct {
	text    string
	isKnown bool
	// hasSucceeded means that the command is known to exit 0, so that no alternative to it runs.
	hasSucceeded bool
}

var unknownOutput, noOutput = output{}, output{isKnown: true}

func known(text string) output { return output{text: text, isKnown: true} }

func (o output) followedBy(next output) output {
	if !o.isKnown || !next.isKnown {
		return unknownOutput
	}
	return known(o.text + next.text)
}

// shell follows the statements of one shell. It takes every branch that may run.
type shell struct {
	*world
	// variables has those that the command has set, with unknown for what cannot be told.
	variables map[string]string
	functions map[string]*syntax.Stmt
	asRoot    bool
	purpose   purpose
}

// variables are those that the command's shell starts with.
func (f Facts) variables() map[string]string {
	variables := f.inherited()
	if len(f.Ancestors) > 0 {
		variables["PPID"] = strconv.Itoa(f.Ancestors[0])
	}
	return variables
}

func (f Facts) inherited() map[string]string {
	uid := strconv.Itoa(f.UID)
	return map[string]string{"UID": uid, "EUID": uid, "USER": f.userName(), "LOGNAME": f.userName(), "HOME": cmp.Or(f.Home, "~")}
}

func (f Facts) userName() string {
	if name := f.Users[f.UID]; name != "" {
		return name
	}
	return strconv.Itoa(f.UID)
}

func (s *shell) runScript(script string, stdin output) output {
	if nestsTooDeeply(script) {
		s.isPastLimit = true
	}
	if !s.spend(len(script) * workPerScriptByte) {
		return unknownOutput
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return unknownOutput
	}
	return s.runAll(file.Stmts, stdin)
}

// nestsTooDeeply spares the parser. It counts brackets in quotes too, so it allows more than MostDepth.
func nestsTooDeeply(script string) bool {
	depth := 0
	for _, c := range []byte(script) {
		switch c {
		case '(', '{':
			depth++
		case ')', '}':
			depth = max(depth-1, 0)
		}
		if depth > 4*MostDepth {
			return true
		}
	}
	return false
}

func (s *shell) runAll(statements []*syntax.Stmt, stdin output) output {
	s.depth++
	defer func() { s.depth-- }()
	s.isPastLimit = s.isPastLimit || s.depth > MostDepth
	printed := noOutput
	for _, statement := range statements {
		last := s.run(statement, stdin)
		printed = printed.followedBy(last)
		printed.hasSucceeded = last.hasSucceeded
		s.spend(len(printed.text))
	}
	return printed
}

func (s *shell) run(statement *syntax.Stmt, stdin output) output {
	if !s.spend(workPerStatement) {
		return unknownOutput
	}
	writes := false
	for _, r := range statement.Redirs {
		if strings.HasPrefix(r.Op.String(), "<") {
			stdin = s.input(r)
		} else if r.N == nil || r.N.Value == "1" {
			writes = true
		}
	}
	if writes && asksOnlyWhetherItRuns(statement.Cmd) {
		return noOutput
	}
	printed := s.runCommand(statement.Cmd, stdin)
	s.hasStartedJob = s.hasStartedJob || statement.Background
	if writes || !s.spend(len(printed.text)) {
		printed.text, printed.isKnown = "", true
	}
	printed.hasSucceeded = printed.hasSucceeded && !statement.Negated
	return printed
}

// input returns what a redirection gives to read.
func (s *shell) input(r *syntax.Redirect) output {
	if r.Hdoc != nil || len(r.Word.Parts) == 0 {
		return unknownOutput
	}
	if command, isCommand := r.Word.Parts[0].(*syntax.ProcSubst); isCommand {
		return s.runAll(command.Stmts, unknownOutput)
	}
	word := s.joinParts(r.Word.Parts, unescape)
	if r.Op == syntax.WordHdoc && !isUnknown(word) {
		return known(word + "\n")
	}
	s.examine(r, []string{word})
	return unknownOutput
}

func (s *shell) runCommand(command syntax.Command, stdin output) output {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return s.runCall(c, stdin)
	case *syntax.BinaryCmd:
		return s.runBinary(c, stdin)
	case *syntax.Block:
		return s.runAll(c.Stmts, stdin)
	case *syntax.Subshell:
		return s.runBranch(c.Stmts, stdin)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return s.runAll([]*syntax.Stmt{c.Stmt}, stdin)
		}
	case *syntax.IfClause:
		s.runIf(c)
	case *syntax.CaseClause:
		s.forgetMentioned(c.Word)
		for _, item := range c.Items {
			s.runBranch(item.Stmts, unknownOutput)
		}
	case *syntax.ForClause:
		s.runFor(c)
	case *syntax.WhileClause:
		s.runWhile(c, stdin)
	case *syntax.TestClause:
		if !onlyTestsEmptiness(c.X) {
			s.forgetMentioned(c)
		}
	case *syntax.DeclClause:
		s.assign(c.Args)
	case *syntax.FuncDecl:
		s.define(c)
	case nil:
	default:
		s.forgetAll() // it may have changed any
	}
	return unknownOutput
}

func (s *shell) runBinary(c *syntax.BinaryCmd, stdin output) output {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		printed := s.run(c.Y, s.run(c.X, stdin))
		if !printed.isKnown && !printed.hasSucceeded {
			s.examine(c, nil)
		}
		return printed
	}
	first := s.deciding(func() output { return s.run(c.X, stdin) })
	if c.Op == syntax.OrStmt && first.hasSucceeded {
		return first
	}
	second := s.runBranch([]*syntax.Stmt{c.Y}, stdin)
	if c.Op == syntax.OrStmt && first.text != "" {
		return first
	}
	both := first.followedBy(second)
	both.hasSucceeded = first.hasSucceeded && second.hasSucceeded
	return both
}

// runBranch runs statements that may not run. A variable to which they give another value is unknown afterwards.
func (s *shell) runBranch(statements []*syntax.Stmt, stdin output) output {
	if !s.spend(len(s.variables) * workPerVariable) {
		return unknownOutput
	}
	before := maps.Clone(s.variables)
	printed := s.runAll(statements, stdin)
	for name, was := range before {
		if s.variables[name] != was {
			s.variables[name] = unknown
		}
	}
	return printed
}

func (s *shell) runIf(c *syntax.IfClause) {
	for ; c != nil; c = c.Else {
		condition := s.deciding(func() output { return s.runAll(c.Cond, unknownOutput) })
		s.runBranch(c.Then, unknownOutput)
		if condition.hasSucceeded {
			return
		}
	}
}

func (s *shell) runFor(c *syntax.ForClause) {
	if loop, isOverWords := c.Loop.(*syntax.WordIter); isOverWords && loop.InPos.IsValid() {
		s.runLoop(loop.Name.Value, s.expandAll(loop.Items), c.Do)
		return
	}
	s.forgetAll()
	s.runBranch(c.Do, unknownOutput)
}

// runWhile follows `while read NAME` line by line, and any other loop once.
func (s *shell) runWhile(c *syntax.WhileClause, stdin output) {
	if name := variableReadBy(c); name != "" && stdin.isKnown {
		s.runLoop(name, trimAll(lines(stdin.text)), c.Do)
		return
	}
	s.deciding(func() output { return s.runAll(c.Cond, unknownOutput) })
	s.runBranch(c.Do, unknownOutput)
}

func variableReadBy(c *syntax.WhileClause) string {
	if c.Until || len(c.Cond) != 1 {
		return ""
	}
	read, isCall := c.Cond[0].Cmd.(*syntax.CallExpr)
	if !isCall {
		return ""
	}
	var words []string
	for _, word := range read.Args {
		if word.Lit() != "-r" {
			words = append(words, word.Lit())
		}
	}
	if len(words) != 2 || words[0] != "read" {
		return ""
	}
	return words[1]
}

func (s *shell) runLoop(name string, values []string, body []*syntax.Stmt) {
	for _, value := range values {
		s.variables[name] = value
		s.runBranch(body, unknownOutput)
	}
	s.variables[name] = unknown
}

func (s *shell) define(c *syntax.FuncDecl) {
	if s.functions == nil {
		s.functions = map[string]*syntax.Stmt{}
	}
	if c.Name != nil {
		s.functions[c.Name.Value] = c.Body
	}
}

func (s *shell) runCall(c *syntax.CallExpr, stdin output) output {
	if len(c.Args) == 0 {
		s.assign(c.Assigns)
		return noOutput
	}
	if c.Args[0].Lit() == "echo" {
		defer s.usePurpose(toShow)()
	}
	args, victims := s.expandAll(c.Args), len(s.victims)
	printed := s.runProgram(call{args: args, stdin: stdin, asRoot: s.asRoot})
	// What an earlier kill has ended may be gone by now, so only something new is sure to be found.
	hasFound := victims == 0 && printed.text != "" && slices.Contains(finders, args[0])
	printed.hasSucceeded = hasFound || len(s.victims) > victims
	if !printed.isKnown && !printed.hasSucceeded {
		s.examine(c, args)
	}
	return printed
}

// finders exit 0 if they print anything.
var finders = []string{"pgrep", "pidof", "lsof", "fuser"}
