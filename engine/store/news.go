package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// keepNews is how much an agent can have waiting, and keepHearers how many subagents can have heard one piece.
const keepNews, keepHearers = 32, 32

func (s *Store) newsFile(agent proctable.ID) string {
	return "news/" + s.realm + "-" + agent.String() + ".json"
}

// AddNews leaves news for some agents' hooks to pass on.
func (s *Store) AddNews(byAgent map[proctable.ID][]view.News) {
	if s == nil || len(byAgent) == 0 {
		return
	}
	err := inTime(func() error {
		for agent, news := range byAgent {
			add := func(waiting []view.News) []view.News { return append(waiting, news...) }
			if err := s.untimed().changeNews(agent, add); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		s.complain("agents cannot be told what was stopped", err)
	}
}

// TakeNews returns what a conversation has yet to hear. Its main agent hears it last: until then, each subagent does so once too.
func (s *Store) TakeNews(agent proctable.ID, session, subagent string) (unheard []view.News) {
	if s == nil {
		return nil
	}
	if _, err := os.Lstat(filepath.Join(s.dir, s.newsFile(agent))); err != nil {
		return nil // as after nearly every command
	}
	err := s.untimed().changeNews(agent, func(waiting []view.News) (rest []view.News) {
		for _, news := range waiting {
			isItsOwn := news.Thread == "" || news.Thread == session
			hasHeard := slices.Contains(news.HeardBy, subagent) || (subagent != "" && len(news.HeardBy) == keepHearers)
			if isItsOwn && !hasHeard {
				unheard = append(unheard, news)
				news.HeardBy = append(news.HeardBy, subagent)
			}
			if !isItsOwn || subagent != "" {
				rest = append(rest, news)
			}
		}
		return rest
	})
	if err != nil {
		return nil // or it would hear the same after every command
	}
	return unheard
}

func (s *Store) changeNews(agent proctable.ID, change func([]view.News) []view.News) error {
	return s.lockedBy(fmt.Sprint("locks/news-", agent.PID%turnLocks), func() error {
		var waiting []view.News
		if ok, _ := s.load(s.newsFile(agent), &waiting); !ok {
			waiting = nil
		}
		waiting = change(waiting)
		if len(waiting) == 0 {
			return os.Remove(filepath.Join(s.dir, s.newsFile(agent)))
		}
		return s.save(s.newsFile(agent), waiting[max(len(waiting)-keepNews, 0):], keepAgents)
	})
}
