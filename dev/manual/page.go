package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// rootSections are in agtree(1) alone, as a title and then pairs of a term and its meaning.
var rootSections = [][]string{
	{
		"EXIT STATUS", "0", "Done.", "1", "There are survivors, nothing has that name, or you answered no.",
		"2", "Bad usage, or a failure.",
		"3", "A guard refused, and no signal was sent. probe, wait, run and hook have their own codes.",
	},
	{
		"FILES", "~/.config/agtree/config.toml", `The config. "agtree config" prints every setting.`,
		"~/.local/state/agtree/", "What was seen, the log and the history. It is safe to delete.",
	},
	{
		"ENVIRONMENT", "XDG_CONFIG_HOME, XDG_STATE_HOME", "Take the place of ~/.config and ~/.local/state.",
		"NO_COLOR", "Draw without colour.", "DOCKER_HOST", "Where Docker's socket is. Only a unix:// one is used.",
	},
}

// page is roff. It is written here because cobra's own pages drop the names of flags' values, and refill tables.
type page struct{ strings.Builder }

func manPage(cmd *cobra.Command) string {
	var p page
	fmt.Fprintf(&p.Builder, ".TH %s 1 \"\" agtree \"agtree manual\"\n.nh\n.ad l\n", escape(strings.ToUpper(pageName(cmd))))
	p.section("NAME", pageName(cmd)+" - "+cmd.Short)
	cmd.InitDefaultHelpFlag()
	if cmd.Runnable() {
		p.section("SYNOPSIS", cmd.UseLine())
	}
	p.section("DESCRIPTION", cmp.Or(cmd.Long, cmd.Short+"."))
	for i, child := range documented(cmd) {
		if i == 0 {
			p.section("COMMANDS", "")
		}
		p.item(pageName(child)+"(1)", child.Short)
	}
	p.options(cmd)
	if cmd.Example != "" {
		p.section("EXAMPLES", cmd.Example)
	}
	if cmd.HasParent() {
		p.section("SEE ALSO", pageName(cmd.Parent())+"(1), agtree-words(1)")
		return p.String()
	}
	for _, s := range rootSections {
		p.section(s[0], "")
		for pair := range slices.Chunk(s[1:], 2) {
			p.item(pair[0], pair[1])
		}
	}
	p.section("SEE ALSO", "The manual, which is in the docs folder of agtree's source.")
	return p.String()
}

func (p *page) options(cmd *cobra.Command) {
	if !cmd.Runnable() {
		return
	}
	p.section("OPTIONS", "")
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		term := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			term = "-" + f.Shorthand + ", " + term
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default " + strings.Trim(f.DefValue, "[]") + ")"
		}
		if !f.Hidden {
			p.item(term, usage)
		}
	})
}

// section keeps the lines of an indented paragraph as they are.
func (p *page) section(title, body string) {
	fmt.Fprintf(&p.Builder, ".SH %s\n", title)
	for i, paragraph := range strings.Split(body, "\n\n") {
		if i > 0 {
			p.WriteString(".PP\n")
		}
		if strings.HasPrefix(paragraph, "  ") {
			fmt.Fprintf(&p.Builder, ".in -5\n.nf\n%s\n.fi\n.in\n", escape(paragraph))
		} else if paragraph != "" {
			p.WriteString(escape(paragraph) + "\n")
		}
	}
}

func (p *page) item(term, meaning string) {
	fmt.Fprintf(&p.Builder, ".TP\n\\fB%s\\fR\n%s\n", escape(term), escape(meaning))
}

func escape(words string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n.", "\n\\&.").Replace(words)
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// documented returns the commands below one that have a page.
func documented(cmd *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), func(child *cobra.Command) bool {
		return !child.IsAvailableCommand() && !child.IsAdditionalHelpTopicCommand()
	})
}
