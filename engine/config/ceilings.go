package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// leastMemory keeps a slip of the unit from killing an agent.
const leastMemory = 16 << 20

// ParseCeilings reads those that are not empty. With an error it names the bad one: mem, cpu or tasks.
func ParseCeilings(memory, cpu, tasks string) (c view.Ceilings, key string, err error) {
	const most = 1 << 22
	memory = strings.TrimSpace(memory)
	if memory != "" {
		if c.Memory, err = text.ParseSize(memory); err != nil {
			return c, "mem", err
		}
		if c.Memory < leastMemory {
			return c, "mem", fmt.Errorf("%q is too little memory for any agent; give a size such as 4G", memory)
		}
	}
	cpu = strings.TrimSpace(cpu)
	if cpu != "" {
		digits, isPercent := strings.CutSuffix(cpu, "%")
		if c.CPU, err = strconv.Atoi(strings.TrimSpace(digits)); err != nil || !isPercent || c.CPU < 1 || c.CPU > most {
			return c, "cpu", fmt.Errorf("%q is not a whole percentage of a core; write 50%% for half a core, or 200%% for two", cpu)
		}
	}
	tasks = strings.TrimSpace(tasks)
	if tasks != "" {
		if c.Tasks, err = strconv.Atoi(tasks); err != nil || c.Tasks < 1 || c.Tasks > most {
			return c, "tasks", fmt.Errorf("%q is not a number of tasks; give one such as 500", tasks)
		}
	}
	return c, "", nil
}
