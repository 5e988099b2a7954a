package e2e

import (
	"context"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agtree/agtree/dev/stage"
)

func TestMCP(t *testing.T) {
	connect := func(s *stage.Stage, argv ...string) (*sdk.ClientSession, func(tool, key, value string, fails bool, want string) string) {
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(context.Background(), &sdk.CommandTransport{Command: s.Command(argv...)}, nil)
		s.Must(err)
		return session, func(tool, key, value string, fails bool, want string) string {
			s.Helper()
			result, err := session.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: object{key: value}})
			s.Must(err)
			said := result.Content[0].(*sdk.TextContent).Text
			if result.IsError != fails || !strings.Contains(said, want) {
				s.Fatalf("%s %q said, as an error %v:\n%s", tool, value, result.IsError, said)
			}
			return said
		}
	}
	scenes(t, map[string]func(*stage.Stage){
		"it takes only its agent's own": func(s *stage.Stage) {
			configure(s)
			s.Start(claude("other", with(running(witness("theirs"), "sleep", "secret"), func(p *proc) { p.Listen = "127.0.0.1:3000" })))
			script := "for i in $(seq 40); do sleep 600 </dev/null >/dev/null 2>&1 & done; agtree mcp; echo $? >$HOME/status"
			session, call := connect(s, "sh", s.Write("claude", script))
			tools, err := session.ListTools(context.Background(), nil)
			s.Must(err)
			for _, tool := range tools.Tools {
				equal(s, tool.Name+" is destructive", *tool.Annotations.DestructiveHint && !tool.Annotations.ReadOnlyHint, tool.Name == "stop")
			}
			equal(s, "its lines", strings.Count(call("processes", "where", "", false, "40 of yours"), "\n"), 29)
			equal(s, "whether it leaks", strings.Contains(call("why", "target", ":3000", false, "not yours"), "secret"), false)
			for _, where := range []string{":3000", s.Arg("theirs"), s.Arg("other"), "agent", "claude", "!mine"} {
				call("stop", "where", where, false, "nothing was stopped")
			}
			call("stop", "where", "suspect", true, "for the user")
			call("stop", "where", " ", true, "say in where")
			call("stop", "where", "sleep", false, "40 processes ended")
			s.Untouched("theirs")
			s.Must(session.Close())
			status, _ := os.ReadFile(s.Home + "/status")
			equal(s, "its status once its stdin has ended", string(status), "0\n")
		},
		"it gives only the arguments of its agent's own work": func(s *stage.Stage) {
			configure(s)
			script := `mkfifo never; exec 9<>never; PATH=$HOME:$PATH; cp "$(command -v bash)" vim; cp vim server
setsid sh -c 'vim -c "mkdir editing; read <&9" sec"ret"; :' </dev/null & sleep 600 | server -c 'mkdir serving; read' secret &
until [ -e editing ] && [ -e serving ]; do sleep .01; done; agtree mcp`
			s.Need("bash")
			_, call := connect(s, "sh", s.Write("claude", script))
			for _, said := range []string{
				call("processes", "where", "", false, "mkdir editing"), call("processes", "where", "service", false, "server"),
				call("processes", "where", "secret", false, "0 of yours"), call("stop", "where", "mkdir", false, "spared"),
			} {
				equal(s, "whether it leaks in "+said, strings.Contains(said, "secret"), false)
			}
		},
		"under no agent it refuses": func(s *stage.Stage) {
			s.Start(claude("other", witness("theirs")))
			_, call := connect(s, "agtree", "mcp")
			call("stop", "where", "theirs", true, "nothing is mine")
			s.Untouched("theirs")
		},
	})
}
