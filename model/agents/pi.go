package agents

var pi = Agent{
	Kind: "pi", Home: Folder{Variable: "PI_CODING_AGENT_DIR", Default: ".pi/agent"},
	Hook: &Hook{Files: []File{{Name: "extensions/agtree.js", Text: piExtension}}},
}

// piExtension does not take agent_start for a turn's start, since a retry fires that again.
func piExtension(program string) string {
	return scriptHead("pi", program) + `
export default (pi) => {
  const on = (name, event) => pi.on(name, (_, context) => void record(event, context.sessionManager?.getSessionId()));
  on("before_agent_start", "start");
  on("agent_settled", "end");
  on("ui_prompt_start", "waiting");
  on("ui_prompt_end", "answered");
};
`
}
