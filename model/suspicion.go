package model

// suspicion is why a process is only a suspect.
type suspicion uint8

const (
	suspectKind suspicion = iota + 1
	suspectShell
	suspectTerminal
	suspectOtherTerminal
	suspectSession
	suspectHost
	suspectGuest
	suspectDisagreement
	suspectOwnEnvironment
	suspectRemembered
	suspectHiddenAgent
	suspectUnknownParent
	suspectTagAlone
	suspectTagShared
	suspectTagDisagreement
	suspectMute
	suspectDeadPipes
	suspectOfGoneAgent
	suspectInGroup
	suspectUnmarked
	suspectAdopted
	suspectLeader
)

var suspicions = [...]string{
	suspectKind:  "its environment names this kind of agent, but no agent in particular",
	suspectShell: "it has detached, and its tree holds an interactive shell on a terminal",
	suspectTerminal: "its environment names the agent, but you may have started it yourself, " +
		"in a terminal or editor that the agent opened",
	suspectOtherTerminal: "its environment names the agent, but it came through a terminal or a job manager " +
		"that the agent does not run in, so it may be your own",
	suspectHost:         "it is, or is part of, a daemon that also runs a job which is not this agent's",
	suspectGuest:        "it is a job of a daemon that the agent started, and its environment is not this agent's",
	suspectDisagreement: "its environment has the pid of one agent, and the session of another",
	suspectOwnEnvironment: "it descends from the agent, but its environment does not name the agent, " +
		"as a job that a manager ran for you would",
	suspectSession:     "it has detached, in a session whose leader may be your own",
	suspectRemembered:  "it was seen earlier inside a shared program, or was in doubt then, so it may be your own",
	suspectHiddenAgent: "its agent is not visible, but may only be hidden",
	suspectTagAlone: "it descends from the agent, but has another user or an environment that does not name the agent, " +
		"as a job that a manager ran for you would",
	suspectTagShared:       "it descends from the agent, but so does a shared program that may have started it for you",
	suspectTagDisagreement: "it descends from one agent, but its environment names another",
	suspectMute: "its environment does not say who started it, " +
		"but it works in the agent's folder or shares its output",
	suspectDeadPipes:   "it looks like an MCP server, and nobody holds the other end of its stdin",
	suspectOfGoneAgent: "it was only perhaps the agent's while the agent ran",
	suspectInGroup: "it has detached, and is in the process group that the agent leads, " +
		"which a pipeline of yours could share",
	suspectUnmarked:      "this agent leaves no trace in what it starts, and this works in its folder or shares its output",
	suspectAdopted:       "the agent is pid 1, and so becomes the parent of every orphan, yours too",
	suspectLeader:        "it has detached, in a session whose leader is not proven to be the agent's",
	suspectUnknownParent: "its parent cannot be seen, and may be a shared program",
}

// isResemblance is for the suspicions that rest on nothing but a process's surroundings.
func (s suspicion) isResemblance() bool {
	switch s {
	case suspectMute, suspectUnmarked, suspectInGroup, suspectDeadPipes, suspectOfGoneAgent:
		return true
	}
	return false
}

// yieldsToGroup is for the suspicions that come only from a lack of better evidence.
func (s suspicion) yieldsToGroup() bool {
	switch s {
	case suspectKind, suspectTagAlone, suspectTagShared, suspectAdopted:
		return true
	}
	return s.isResemblance()
}
