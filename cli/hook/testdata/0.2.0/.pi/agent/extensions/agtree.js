// Tells agtree when a turn starts and ends. Remove it with: agtree hook uninstall pi
import { spawnSync } from "node:child_process";

const agtree = "/usr/local/bin/agtree";
const record = (event, session_id) =>
  spawnSync(agtree, ["hook", "--event", event], { input: JSON.stringify({ session_id }), stdio: ["pipe", "ignore", "ignore"] });
record("session");

export default (pi) => {
  const on = (name, event) => pi.on(name, (_, context) => void record(event, context.sessionManager?.getSessionId()));
  on("before_agent_start", "start");
  on("agent_settled", "end");
  on("ui_prompt_start", "waiting");
  on("ui_prompt_end", "answered");
};
