package config

import "fmt"

// Example is a rule that many people want.
type Example struct {
	Name, About string
	// Stock means that `agtree setup` adds it.
	Stock     bool
	LinuxOnly bool

	when, wait, do string
}

// Examples are in the default config, commented out.
var Examples = []Example{
	{
		Name: "old-leftovers", About: "Stop what ended agents left running, once it has done nothing for half an hour.",
		when: "leftover quiet:30m", wait: "1m", do: DoStop, Stock: true,
	},
	{
		Name: "abandoned", About: "Stop an agent that has lost its terminal or its editor, and is idle.",
		when: "abandoned quiet:10m", wait: "1m", do: DoStop,
	},
	{
		Name: "deleted-folders", About: "Stop a job whose folder has been removed, once it has done nothing for ten minutes.",
		when: "is:deleted !service quiet:10m", wait: "1m", do: DoStop,
	},
	{
		Name: "out-of-memory", About: "When memory is about to run out, stop the agent's job that is the cause.",
		when: "is:runaway", do: DoStop, Stock: true, LinuxOnly: true,
	},
	{
		Name: "stuck", About: "Tell me when an agent's job is stuck.",
		when: "is:stuck", do: DoNotify,
	},
	{
		Name: "waiting", About: "Tell me when an agent waits for me.",
		when: "waiting", wait: "10s", do: DoNotify, Stock: true,
	},
	{
		Name: "over-8g", About: "Tell me when an agent's tree has over 8 GB.",
		when: "agent mem:8G", wait: "30s", do: DoNotify,
	},
}

// Text returns it as it stands in a config.
func (e Example) Text() string { return "## " + e.About + "\n" + e.table() }

func (e Example) table() string {
	table := fmt.Sprintf("[[rule]]\nname = %q\nwhen = %q\n", e.Name, e.when)
	if e.wait != "" {
		table += fmt.Sprintf("for = %q\n", e.wait)
	}
	return table + fmt.Sprintf("do = %q\n", e.do)
}
