package agents

var opencode = Agent{
	Kind: "opencode", Home: Folder{Variable: "XDG_CONFIG_HOME", Default: ".config", Below: "opencode"},
	Hook: &Hook{
		Files:                 []File{{Name: "plugins/agtree.js", Text: opencodePlugin("opencode"), Earlier: []string{"c82258a9f4cfac17", "c65d6771cdc4ce1f"}}},
		SubagentsHaveSessions: true, Replies: opencodeReplies,
	},
}

// opencodeReplies are those that the plugin reads.
var opencodeReplies = &Replies{ShellTool: "bash", Deny: denyPlainly, Tell: tellPlainly, HearsAt: []string{Result}}

// opencodePlugin has server for opencode 1 and its forks, and setup for opencode 2.
func opencodePlugin(kind string) func(program string) string {
	return func(program string) string {
		return scriptHead(kind, program) + `// A subagent's message comes in the middle of the user's turn, and starts none.
const subagents = new Set();
const turn = (event, session) => subagents.has(session) || record(event, session);
const ends = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"];
const ask = (type, session) => {
  const [, step] = /^(?:permission|question)\.(?:v2\.)?(asked|replied|rejected)$/.exec(type) ?? [];
  if (step) record(step === "asked" ? "waiting" : "answered", session);
};
// agtree may deny a shell command, and add a few lines to its output. Whatever goes wrong, the command runs.
const consult = (event, session_id, cwd, tool_input, tool_response) => {
  try {
    const input = JSON.stringify({ session_id, cwd, tool_name: "bash", tool_input, tool_response });
    return JSON.parse(spawnSync(agtree, ["hook", "--event", event], { input, stdio: ["pipe", "pipe", "ignore"] }).stdout) ?? {};
  } catch {
    return {};
  }
};

export default {
  id: "agtree",
  server: async ({ directory } = {}) => ({
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reason = tool === "bash" && consult("command", sessionID, directory, args).permissionDecisionReason;
      if (reason) throw new Error(reason);
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const facts = tool === "bash" && consult("result", sessionID, directory, args, result.output).additionalContext;
      if (facts) result.output += "\n\n" + facts;
    },
    "chat.message": async ({ sessionID }) => void turn("start", sessionID),
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id);
      if (type === "session.status" && properties?.status?.type === "idle") turn("end", properties.sessionID);
      ask(type, properties?.sessionID);
    },
  }),
  // Here each session has a turn of its own, a subagent's too.
  async setup({ session, event, tool, location }) {
    if (!session?.hook) return;
    const isShell = (call) => call.tool === "shell" || call.tool === "bash";
    await tool?.hook?.("execute.before", (call) => {
      const reason = isShell(call) && consult("command", call.sessionID, location?.directory, call.input).permissionDecisionReason;
      if (reason) throw new Error(reason);
    });
    await tool?.hook?.("execute.after", (call) => {
      const content = call.result?.content;
      if (!isShell(call) || !Array.isArray(content)) return;
      const output = content.map((part) => part.text ?? "").join("\n");
      const facts = consult("result", call.sessionID, location?.directory, call.input, output).additionalContext;
      if (facts) call.result = { ...call.result, content: [...content, { type: "text", text: facts }] };
    });
    await session.hook("prompt", ({ sessionID }) => void record("start", sessionID));
    (async () => {
      for await (const { type, data } of event.subscribe()) {
        if (ends.includes(type)) record("end", data?.sessionID);
        ask(type, data?.sessionID);
      }
    })().catch(() => {});
  },
};
`
	}
}
