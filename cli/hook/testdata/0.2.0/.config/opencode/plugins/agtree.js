// Tells agtree when a turn starts and ends. Remove it with: agtree hook uninstall opencode
import { spawnSync } from "node:child_process";

const agtree = "/usr/local/bin/agtree";
const record = (event, session_id) =>
  spawnSync(agtree, ["hook", "--event", event], { input: JSON.stringify({ session_id }), stdio: ["pipe", "ignore", "ignore"] });
record("session");
// A subagent's message comes in the middle of the user's turn, and starts none.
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
