package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// keepRealms is how many boots and containers that share a home are remembered.
const keepRealms = 16

const (
	tagsFolder = "tags/"
	keepTags   = 1024
)

func (s *Store) seenFile() string { return "seen/" + s.realm + ".json" }

// Seen returns the members that earlier runs saw in this boot and PID namespace.
func (s *Store) Seen() *model.Memory {
	memory := new(model.Memory)
	if s == nil {
		return memory
	}
	// These come first: another agtree removes each only once it is in the other file.
	tags, _ := reserve.Within(diskWait, s.untimed().recordedTags)
	if ok, _ := s.load(s.seenFile(), memory); !ok {
		memory = new(model.Memory)
	}
	for _, tagged := range tags {
		memory.Absorb(tagged, nil)
	}
	return memory
}

// SaveSeen stores memory, together with what other agtrees have stored and the
// snapshot does not show to have exited. It takes memory over.
func (s *Store) SaveSeen(memory *model.Memory, snapshot *proctable.Snapshot) {
	if s == nil {
		return
	}
	err := inTime(func() error {
		return s.locked(func() error { return s.untimed().mergeSeen(memory, snapshot) })
	})
	if err != nil {
		s.complain("whose each process is cannot be stored for the next run", err)
	}
}

func (s *Store) mergeSeen(memory *model.Memory, snapshot *proctable.Snapshot) error {
	var stored model.Memory
	switch ok, err := s.load(s.seenFile(), &stored); {
	case ok:
		memory.Absorb(&stored, snapshot)
	case errors.Is(err, errNewer) || errors.Is(err, os.ErrDeadlineExceeded):
		return nil // what is there may be good
	}
	tags := s.recordedTags()
	for _, tagged := range tags {
		memory.Absorb(tagged, nil)
	}
	if err := s.save(s.seenFile(), memory, keepRealms); err != nil {
		return err
	}
	for name := range tags {
		_ = os.Remove(filepath.Join(s.dir, name))
	}
	return nil
}

// RecordTag stores that an agent has just been tagged, so that its tag still counts once it is gone.
// It writes a file of its own, which needs no lock. The next SaveSeen takes that in.
func (s *Store) RecordTag(agent *model.Agent, tag proctable.ID) {
	if s == nil {
		return
	}
	memory := new(model.Memory)
	memory.NoteTagged(agent, tag, proctable.Now().Now)
	if err := s.save(tagsFolder+s.realm+"-"+agent.ID.String()+".json", memory, keepTags); err != nil {
		s.complain("the tag cannot be recorded", err)
	}
}

// recordedTags returns what RecordTag has written, by the name of each file.
func (s *Store) recordedTags() map[string]*model.Memory {
	tags := map[string]*model.Memory{}
	entries, _ := os.ReadDir(filepath.Join(s.dir, tagsFolder))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), s.realm+"-") || !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		name, memory := tagsFolder+entry.Name(), new(model.Memory)
		if ok, _ := s.load(name, memory); ok {
			tags[name] = memory
		}
	}
	return tags
}
