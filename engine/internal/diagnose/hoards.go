package diagnose

import (
	"sync"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view/problems"
)

// noteHoards adds up what the processes of each job hold.
func (g *Jobs) noteHoards() {
	hoards := g.Observer.Hoards(g.Forest, g.ReadEvery)
	limits := sync.OnceValue(proctable.ReadScarce)
	for _, j := range g.all {
		j.noteZombies()
		if len(hoards) > 0 {
			j.noteFiles(hoards)
			j.noteScarce(hoards, limits)
		}
	}
}

func (j *job) hoard(h problems.Hoard) {
	if h.Amount > 0 {
		j.Hoards = append(j.Hoards, h)
	}
}

func (j *job) noteZombies() {
	zombies := problems.Hoard{Of: problems.Zombies}
	for _, n := range j.members {
		for _, child := range n.Children {
			if child.Zombie() {
				zombies.Amount++
			}
		}
	}
	j.hoard(zombies)
}

// noteFiles counts a file once, however many have it open. An output that a job only shares with its agent is the agent's.
func (j *job) noteFiles(hoards map[proctable.ID]proctable.Hoard) {
	var output proctable.File
	var counted map[proctable.FileID]bool
	deleted := problems.Hoard{Of: problems.DeletedFiles}
	for _, n := range j.members {
		held := hoards[n.ID]
		isAgents := !n.IsCore() && held.Output.ID == hoards[j.agent.ID].Output.ID
		if held.Output.Bytes > output.Bytes && !isAgents {
			output = held.Output
		}
		for _, file := range held.Deleted {
			if counted == nil {
				counted = map[proctable.FileID]bool{}
			}
			if !counted[file.ID] {
				counted[file.ID] = true
				deleted.Amount += file.Bytes
			}
		}
	}
	j.hoard(deleted)
	j.hoard(problems.Hoard{Of: problems.Output, Amount: output.Bytes, File: j.jobs.path(output.Path)})
}

func (j *job) noteScarce(hoards map[proctable.ID]proctable.Hoard, limits func() proctable.Scarce) {
	var held proctable.Scarce
	for _, n := range j.members {
		isCopyOfParents := n.Forked && !j.isTop(n) && hoards[n.ID].Scarce == hoards[n.Parent.ID].Scarce
		if !isCopyOfParents {
			held.Add(hoards[n.ID].Scarce)
		}
	}
	if held == (proctable.Scarce{}) {
		return
	}
	j.hoard(problems.Hoard{Of: problems.PTYs, Amount: int64(held.PTYs), Most: int64(limits().PTYs)})
	j.hoard(problems.Hoard{Of: problems.Inotifies, Amount: int64(held.Inotifies), Most: int64(limits().Inotifies)})
	j.hoard(problems.Hoard{Of: problems.Watches, Amount: int64(held.Watches), Most: int64(limits().Watches)})
}
