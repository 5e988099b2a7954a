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
	suspectTerminal: "it carries the agent's mark, but you may have started it yourself, " +
		"in a terminal or editor that the agent opened",
	suspectOtherTerminal: "it carries the agent's mark, but came through a terminal or a job manager " +
		"that the agent does not run in, so it may be your own",
	suspectHost:         "it is, or is part of, a daemon that also runs a job which is not this agent's",
	suspectGuest:        "it is a job of a daemon that the agent started, and its environment is not this agent's",
	suspectDisagreement: "its environment has the pid of one agent, and the session of another",
	suspectOwnEnvironment: "it descends from the agent, but has an environment of its own without the agent's mark, " +
		"as a job that a manager ran for you would",
	suspectSession:     "it has detached, in a session that a shared program or a suspect leads",
	suspectRemembered:  "it was seen inside a shared program, or as a suspect, so it may be your own",
	suspectHiddenAgent: "its agent is not visible, but may only be hidden",
	suspectTagAlone: "it has the agent's tag, but another user or an environment without the agent's mark, " +
		"as a job that a manager ran for you would",
	suspectTagShared:       "it has the agent's tag, but so has a shared program that may have started it for you",
	suspectTagDisagreement: "its tag names one agent, and its environment another",
	suspectMute: "its environment is silent on who started it, " +
		"but it works in the agent's folder or shares its output",
	suspectDeadPipes:   "it looks like an MCP server, and nobody holds the other end of its stdin",
	suspectOfGoneAgent: "it was a suspect while its agent ran",
	suspectInGroup: "it has detached, and is in the process group that the agent leads, " +
		"which a pipeline of yours could share",
	suspectUnmarked:      "this agent marks nothing that it starts, and this works in its folder or shares its output",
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
