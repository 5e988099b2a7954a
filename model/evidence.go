package model

// Evidence is why a process is taken for a member.
type Evidence uint8

// The kinds of evidence. A core or launcher of an agent that stands alone needs none.
const (
	EvidenceNone Evidence = iota
	EvidenceChild
	EvidenceSeen
	EvidenceGroup
	EvidenceMarker
	EvidenceSuspect
	EvidenceTag
	EvidenceCgroup
	// EvidenceClient is only ever a container's.
	EvidenceClient
)

func (e Evidence) String() string {
	return [...]string{"", "child", "seen", "group", "marker", "suspect", "tag", "cgroup", "client"}[e]
}
