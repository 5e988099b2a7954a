package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// Default returns a config file with every setting at its default, commented out.
func Default() string {
	var keys strings.Builder
	defaults, _ := keymap.New(nil)
	for _, b := range defaults.Bindings {
		var quoted []string
		for _, key := range b.Keys() {
			quoted = append(quoted, strconv.Quote(key))
		}
		setting := fmt.Sprintf("%s = [%s]", b.Action, strings.Join(quoted, ", "))
		fmt.Fprintf(&keys, "# %-36s # %s\n", setting, b.Help().Desc)
	}
	var rules strings.Builder
	for _, e := range Examples {
		rules.WriteString("\n" + strings.ReplaceAll(strings.TrimSpace(e.Text()), "\n", "\n# ") + "\n")
	}
	return fmt.Sprintf(template, view.DefaultTiming.Grace, view.DefaultTiming.KillGrace, keys.String()) + rules.String()
}

const template = `## agtree's config. Save it as ~/.config/agtree/config.toml, or under
## $XDG_CONFIG_HOME, and uncomment what you want to change. Flags win over it.

## How often the console refreshes.
# interval = "1s"

## How long an agent gets to end by itself, and then how long its members get
## after SIGTERM, before SIGKILL.
# grace = %q
# kill_grace = %q

## The most that a whole stop may take. Unset, it is both graces and 2s; a
## smaller budget shrinks the graces.
# budget = "9s"

## How long a job of an earlier turn may go unused before it is stale, and how
## long a job may wait, poll or spin before that is a problem.
# stale_after = "30m"
# stuck_after = "2m"

## Ask y/n before every stop in the console, instead of counting down.
# confirm = false

## On Linux, write each agent's identity into its soft RLIMIT_LOCKS, which has no
## effect, so that all that it starts can be traced.
# tag = true

## Have the hook deny an agent's kill, pkill, killall or fuser -k that would hit
## anything but its own work.
# guard_kills = true

## Ask Codex's shared daemon which console shows each thread, so that stopping a
## console also interrupts its turn and ends its work.
# codex_link = false

## Ring the terminal's bell when an agent begins to wait for you.
# bell = false

## The console's columns, after AGENT and WORK. There are also user, state,
## threads, time, io and swap.
# columns = ["pid", "age", "cpu", "mem"]

## "auto" asks the terminal for its background; or "dark", or "light".
# theme = "auto"
# ascii = false
# mouse = false

## How long "agtree watch" keeps its history, and how much of it at most.
# history_age = "14d"
# history_size = "50M"

## Keys, by action. A list replaces the action's keys; [] unbinds it.
[keys]
%s
## Another agent. With the kind of a built-in one, this adds to its entry.
# [[agent]]
# kind = "mybot"
# programs = ["mybot"]               # the executable or argv[0]
# scripts = ["mybot/cli.js"]         # what node, python or a shell runs
# pid_markers = ["MYBOT_PID"]        # variables that it gives its children

## Another shared program, which a stop leaves running.
# [[spare]]
# name = "build server"
# programs = ["~/bin/buildd"]
# only_detached = true               # spare it only once it has left its parent

## Another program that must get Ctrl-C, and time to tidy up, before anything else is stopped.
# [[delicate]]
# name = "migration tool"
# scripts = ["alembic"]

## A name for --host that is not reached by ssh.
# [[host]]
# name = "box"
# command = ["docker", "exec", "-i", "box", "agtree", "serve"]

## Rules, which "agtree watch" applies. "do" is "stop", "pause" or "notify";
## "limit", with mem, cpu or tasks; or "run", with command = ["program",
## "argument"], which gets the event on stdin.
`
