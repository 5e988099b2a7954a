package view

import (
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Tone says how a piece of text should stand out. Each front end has its own way.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Faint
	Accent
	Good
	Warn
	Bad
	// Loaded is that of a figure that is high, which need not be wrong.
	Loaded
)

// Tag is a word that follows the name on a row.
type Tag struct {
	Tone Tone
	// Short is for a row with little room, and Long for any other.
	Short, Long string
}

func tag(tone Tone, words string) Tag { return Tag{tone, words, words} }

// KeptTag is that of a row in which something is kept.
var KeptTag = tag(Accent, "kept")

// Tags returns those of an agent's row.
func (a *Agent) Tags() (tags []Tag) {
	if l := a.Limits; l != nil {
		if l.OOMKills > 0 {
			tags = append(tags, Tag{Bad, text.Count(l.OOMKills, "OOM kill"), l.killed()})
		}
		if l.TasksRefused > 0 {
			tags = append(tags, Tag{Bad, "out of tasks", l.refused()})
		}
		if l.Describe() != "" {
			tags = append(tags, Tag{Accent, "limited", "limit " + l.Describe()})
		}
	}
	if a.Contained {
		tags = append(tags, tag(Faint, "contained"))
	}
	if a.Shared {
		tags = append(tags, tag(Faint, "shared"))
	}
	return tags
}

// UseTags say whether a process is of use. Only a row with nothing below it says that it is quiet.
func (p *Process) UseTags(now time.Time, isLeaf bool) (tags []Tag) {
	if len(p.InUseBy) > 0 {
		tags = append(tags, Tag{Accent, "in use", "in use by " + text.Some(p.InUseBy)})
	}
	if quiet := p.NotablyQuiet(now); quiet > 0 && isLeaf {
		tags = append(tags, tag(Faint, "quiet "+text.Age(quiet)))
	}
	return tags
}

// DetachedTag is that of a running agent's member that has left its parent.
var DetachedTag = tag(Faint, "detached")

// OriginTag is that of the top of each tree that a gone agent has left.
func (g *Group) OriginTag(home string) Tag {
	return Tag{Faint, "from " + g.Title, "from " + text.Join(" ", g.Title, text.Path(g.Cwd, home))}
}
