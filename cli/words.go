package cli

import "github.com/spf13/cobra"

// wordsTopic explains what the rest of the help takes for granted.
func wordsTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "words",
		Short: "What live, leftover, suspect and the like mean",
		Long: `The words that agtree uses:

  turn       the time from one of your prompts to the next
  job        one command that an agent ran, with everything below it
  live       started in this turn; of an agent, some such work still runs
  settled    started before that; of an agent, nothing is live
  service    a server on the agent's stdio, such as MCP, which is never work
  launcher   a process that only starts an agent and waits for it, such as npx
  thread     one conversation in a daemon that an agent's windows share
  leftover   still running, although its agent is gone
  abandoned  an agent that has lost its terminal, or whatever read its output
  problem    something wrong with a job or an agent; "agtree clean" lists them
  suspect    perhaps the agent's, perhaps yours; stopped only if you ask
  quiet      it writes nothing, sends nothing, and uses almost no CPU
  spared     shared, such as tmux or a database; stopped only if you name it
  tag        a number in a process's limits, which traces it to its agent
  rule       a filter in the config, and what "agtree watch" does to a match
  PID@START  a pid with its start time, which no later process can share`,
	}
}
