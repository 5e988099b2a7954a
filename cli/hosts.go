package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/cli/mcp"
	"github.com/agtree/agtree/cli/remote"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/view"
)

func hostFlag(cmd *cobra.Command) {
	cmd.Flags().StringArray("host", nil, "work on this `HOST`, through ssh or a [[host]]; local is this machine (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("host", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names := []string{view.Local}
		if c, err := config.Load(); err == nil {
			for _, h := range c.Hosts {
				names = append(names, h.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
}

func hostsOf(cmd *cobra.Command) (names []string) {
	if flag := cmd.Flags().Lookup("host"); flag != nil && flag.Changed {
		for _, given := range flag.Value.(interface{ GetSlice() []string }).GetSlice() {
			for name := range strings.SplitSeq(given, ",") {
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names
}

// untilTold ends at a signal to end, and lets none of those end the program in mid-stop.
func untilTold(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	reserve.Hold(stopCalls)
	reserve.Shelter()
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return signal.NotifyContext(cmd.Context(), unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
}

func serveCommand() *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Show this machine to an agtree on another, over ssh",
		Long:    "Answer another agtree on stdin and stdout. Its --host runs this through ssh, so\nyou never need to. With --readonly, as a key's forced command, it only shows.",
		Example: "  agtree --host dev    runs: ssh dev agtree serve",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) || isTerminal(os.Stdout) {
				return usage(cmd, "serve is for another agtree's --host, and needs pipes: leave -t out of a host's command")
			}
			ctx, cancel := untilTold(cmd)
			defer cancel()
			return remote.Serve(ctx, os.Stdin, os.Stdout, version(), readOnly)
		},
	}
	cmd.Flags().BoolVar(&readOnly, "readonly", false, "never send a signal, whatever is asked")
	return cmd
}

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Let an agent see and stop its own processes, over MCP",
		Long:    "Be an MCP server on stdin and stdout, with the tools processes, why and stop.\nThey act only on the work of the agent that started the server.",
		Example: "  claude mcp add agtree -- agtree mcp",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := untilTold(cmd)
			defer cancel()
			return mcp.Run(ctx, version())
		},
	}
}
