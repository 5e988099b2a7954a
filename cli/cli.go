// Package cli is agtree's commands.
//
// Its one rule: data goes to stdout and messages to stderr, and the names of
// commands, flags, JSON fields and exit codes never change.
package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agtree/agtree/cli/demo"
	"github.com/agtree/agtree/cli/hook"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui"
	"github.com/agtree/agtree/ui/rescue"
	"github.com/agtree/agtree/view"
)

const (
	exitDone    = 0
	exitNotDone = 1 // survivors, or nothing by that name
	exitFailure = 2
	exitRefused = 3
	exitLive    = 1
	exitUnknown = 3
	hookCommand = "hook"
	setUp       = "Trying it out, and setting it up by hand"
)

var errTimeout = errors.New("timed out")

// exit is an exit code that needs no message.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs agtree as whichever of its processes this is, and returns the exit code.
func Main(argv []string) int {
	if len(argv) == 0 {
		return exitFailure
	}
	switch args := argv[1:]; {
	case engine.IsKeeper(argv):
		return engine.Keep(argv)
	case argv[0] == view.GuardProgram:
		return rescue.Main()
	case demo.IsStandIn():
		return demo.StandIn()
	case isHookEvent(args):
		hook.Run(args[1:], commandName) // before any parsing, which could print or fail
		return exitDone
	}

	reserve.Fit()
	root := consoleRoot()
	if len(argv) > 1 && argv[1] == "run" { // which stands before every agent's start
		root.AddCommand(runCommand())
	} else {
		addCommands(root)
	}
	root.SetArgs(shieldNegatives(argv[1:]))
	cmd, err := root.ExecuteC()
	if code, silent := errors.AsType[exit](err); silent || err == nil {
		return int(code)
	}
	if asksForJSON(cmd, argv[1:]) {
		_ = printFailure(cmd, err) // that error is the one that matters
	}
	if crash, crashed := errors.AsType[*ui.Crash](err); crashed {
		_, _ = reserve.Within(ui.CrashPatience, func() error { return printLines(crash.Trace) }) // the terminal may take no output
	} else {
		complain(err)
	}
	_, code := classify(err)
	return code
}

// classify returns the kind of an error, as the JSON names it, and the code to exit with.
func classify(err error) (kind string, code int) {
	switch {
	case errors.Is(err, view.ErrRefused):
		return "refused", exitRefused
	case errors.Is(err, view.ErrNotFound):
		return "not-found", exitNotDone
	case errors.Is(err, errTimeout):
		return "timeout", exitNotDone
	case errors.Is(err, errDeclined):
		return "declined", exitNotDone
	}
	return "failure", exitFailure
}

func isHookEvent(args []string) bool {
	return len(args) > 0 && args[0] == hookCommand &&
		(len(args) == 1 || !slices.Contains([]string{"install", "uninstall", "--help", "-h"}, args[1]))
}

// shieldNegatives keeps a target such as -1 from being read as a flag, so that
// it meets the guard that explains it. Targets may have spaces around them.
func shieldNegatives(args []string) []string {
	if len(args) == 0 || !slices.Contains([]string{"stop", "probe", "why", "pause", "resume", "signal", "renice", "limit", "wait", "keep"}, args[0]) {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if regexp.MustCompile(`^-\d+(@\d+)?$`).MatchString(arg) {
			args[i] = " " + arg
		}
	}
	return args
}

// Root returns the whole tree of commands.
func Root() *cobra.Command {
	root := consoleRoot()
	addCommands(root)
	return root
}

func consoleRoot() *cobra.Command {
	root := consoleCommand()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.DisableAutoGenTag = true
	versionFlag(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if invalid, isValue := errors.AsType[*pflag.InvalidValueError](err); isValue && errors.Is(err, strconv.ErrSyntax) {
			wanted := map[bool]string{true: "true or false", false: "a whole number, in digits alone"}[invalid.GetFlag().Value.Type() == "bool"]
			return usage(cmd, "--%s takes %s, not %q", invalid.GetFlag().Name, wanted, invalid.GetValue())
		}
		return usage(cmd, "%v", err)
	})
	return root
}

func addCommands(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Everyday commands", setupCommand(), lsCommand(), cleanCommand(), whyCommand(), stopCommand(), historyCommand())
	group("Finer control", keepCommand(), pauseCommand(), resumeCommand(), signalCommand(), reniceCommand(), limitCommand(), logCommand())
	group("For scripts, agents and other hosts", runCommand(), waitCommand(), probeCommand(), statusCommand(), mcpCommand(), serveCommand())
	group(setUp, demoCommand(), doctorCommand(), configCommand(), watchCommand(), hookCommands())
	root.AddCommand(wordsTopic())
	addCobrasOwn(root)
}

// addCobrasOwn gives help and completion a group and examples, as every other command has.
func addCobrasOwn(root *cobra.Command) {
	root.SetHelpCommandGroupID(setUp)
	root.SetCompletionCommandGroupID(setUp)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Short, cmd.Example = "Explain a command", "  agtree help stop"
		case "completion":
			cmd.Short, cmd.Example = "Print a shell's completion script", "  source <(agtree completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  agtree completion " + shell.Name()
			}
		}
	}
}

func usage(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// oneArg is cobra.ExactArgs(1) with a message that says what the argument is.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usage(cmd, "%s takes one %s", cmd.Name(), what)
		}
		return nil
	}
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usage(cmd, "%s takes no arguments, but got %q", cmd.Name(), args[0])
	}
	return nil
}

// complain prints an error, which may quote a process.
func complain(err error) { _ = printLines("agtree: " + err.Error()) }

func printLines(message string) error {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = text.Clean(line)
	}
	_, err := fmt.Fprintln(os.Stderr, strings.Join(lines, "\n"))
	return err
}

func warn(err error) { complain(fmt.Errorf("warning: %w", err)) }
