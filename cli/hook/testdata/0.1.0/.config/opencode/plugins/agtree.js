// Tells agtree when a turn starts and ends. Remove it with: agtree hook uninstall opencode
import { spawnSync } from "node:child_process";

const agtree = "/usr/local/bin/agtree";
const record = (event) => void spawnSync(agtree, ["hook", "--event", event], { stdio: "ignore" });
// A subagent's message comes in the middle of the user's turn, and starts none.
const subagents = new Set();

export const Agtree = async () => ({
  "chat.message": async ({ sessionID }) => {
    if (!subagents.has(sessionID)) record("start");
  },
  event: async ({ event: { type, properties } }) => {
    if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id);
    if (type === "session.status" && properties?.status?.type === "idle" && !subagents.has(properties.sessionID)) record("end");
  },
});
