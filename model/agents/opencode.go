package agents

var opencode = Agent{
	Kind: "opencode", Home: Folder{Variable: "XDG_CONFIG_HOME", Default: ".config", Below: "opencode"},
	Hook: &Hook{
		Files:                 []File{{Name: "plugins/agtree.js", Text: opencodePlugin("opencode"), Earlier: []string{"c82258a9f4cfac17"}}},
		SubagentsHaveSessions: true,
	},
}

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

export default {
  id: "agtree",
  server: async () => ({
    "chat.message": async ({ sessionID }) => void turn("start", sessionID),
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id);
      if (type === "session.status" && properties?.status?.type === "idle") turn("end", properties.sessionID);
      ask(type, properties?.sessionID);
    },
  }),
  // Here each session has a turn of its own, a subagent's too.
  async setup({ session, event }) {
    if (!session?.hook) return;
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
