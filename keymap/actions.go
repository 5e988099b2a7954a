package keymap

// Action is something that a key does, by its name in the config.
type Action string

// The actions.
const (
	Stop        Action = "stop"
	Force       Action = "force"
	StopRunaway Action = "stop_runaway"
	StopTurn    Action = "stop_turn"
	StopEarlier Action = "stop_earlier"
	Signal      Action = "signal"
	PauseWork   Action = "pause_work"
	NiceLess    Action = "nice_less"
	NiceMore    Action = "nice_more"

	Select     Action = "select"
	SelectAll  Action = "select_all"
	SelectSafe Action = "select_safe"
	Unselect   Action = "unselect"

	ViewAgents    Action = "view_agents"
	ViewProblems  Action = "view_problems"
	ViewPorts     Action = "view_ports"
	ViewProcesses Action = "view_processes"
	ViewHistory   Action = "view_history"
	Flat          Action = "flat"
	History       Action = "history"

	Up          Action = "up"
	Down        Action = "down"
	PageUp      Action = "page_up"
	PageDown    Action = "page_down"
	Top         Action = "top"
	Bottom      Action = "bottom"
	ScrollLeft  Action = "scroll_left"
	ScrollRight Action = "scroll_right"
	NextAgent   Action = "next_agent"
	PrevAgent   Action = "previous_agent"
	NextWaiting Action = "next_waiting"
	Jump        Action = "jump"

	Detail    Action = "detail"
	Pane      Action = "pane"
	Variables Action = "variables"
	Filter    Action = "filter"
	User      Action = "user"
	All       Action = "all"
	Fold      Action = "fold"
	Unfold    Action = "unfold"
	FoldAll   Action = "fold_all"
	UnfoldAll Action = "unfold_all"

	Sort         Action = "sort"
	SortPrevious Action = "sort_previous"
	Reverse      Action = "reverse"
	SortCPU      Action = "sort_cpu"
	SortMemory   Action = "sort_memory"
	SortTime     Action = "sort_time"
	SortPID      Action = "sort_pid"

	Commands    Action = "commands"
	CopyPID     Action = "copy_pid"
	CopyCommand Action = "copy_command"
	Mark        Action = "mark"
	Keep        Action = "keep"
	Pause       Action = "pause"
	Log         Action = "log"
	Back        Action = "back"
	Suspend     Action = "suspend"
	Help        Action = "help"
	Quit        Action = "quit"
)

// These groups decide more than a heading in the help.
const changing, opening = "Change", "Views"

var defaults = []struct {
	group  string
	action Action
	keys   string
	help   string
}{
	{changing, Stop, "x", "stop the selected tree"},
	{changing, Force, "X", "force a stop (SIGKILL)"},
	{changing, StopRunaway, "!", "stop what makes memory run out"},
	{changing, StopTurn, "", "stop only this turn's work"},
	{changing, StopEarlier, "", "stop only what earlier turns left"},
	{changing, Signal, "f9", "menu: stop, or send a signal"},
	{changing, PauseWork, "z", "pause its work, or resume it"},
	{changing, NiceLess, "f7", "raise its priority"},
	{changing, NiceMore, "f8", "lower its priority"},

	{opening, ViewAgents, "1", "agents and their trees"},
	{opening, ViewProblems, "2", "problems"},
	{opening, ViewPorts, "3", "ports"},
	{opening, ViewProcesses, "4", "processes, as in htop"},
	{opening, ViewHistory, "5", "history of the last day"},
	{opening, Flat, "t f5", "flat list, or trees"},
	{opening, History, "H", "history, and back"},

	{"Move", Up, "up k", "up"},
	{"Move", Down, "down j", "down"},
	{"Move", PageUp, "pgup ctrl+b", "page up"},
	{"Move", PageDown, "pgdown ctrl+f", "page down"},
	{"Move", Top, "g home", "first row"},
	{"Move", Bottom, "G end", "last row"},
	{"Move", ScrollLeft, "[ shift+left", "scroll commands left"},
	{"Move", ScrollRight, "] shift+right", "scroll commands right"},
	{"Move", NextAgent, "tab", "next agent or group"},
	{"Move", PrevAgent, "shift+tab", "previous agent or group"},
	{"Move", NextWaiting, "w", "next agent that asks or is done"},
	{"Move", Jump, "o", "go to the agent's tmux pane"},

	{"Look", Detail, "enter", "full detail and plan"},
	{"Look", Pane, "d", "hide or show the detail pane"},
	{"Look", Variables, "v", "a variable's value"},
	{"Look", Filter, `/ f4 f3 \`, "filter"},
	{"Look", User, "u", "one user's processes"},
	{"Look", All, "a", "all processes, or agents only"},
	{"Look", Fold, "left h", "fold, or go to the parent"},
	{"Look", Unfold, "right l", "unfold"},
	{"Look", FoldAll, "-", "fold every agent"},
	{"Look", UnfoldAll, "+ =", "unfold every tree"},

	{"Sort", Sort, "s f6 >", "sort by the next column"},
	{"Sort", SortPrevious, "<", "sort by the previous column"},
	{"Sort", Reverse, "I", "reverse the sort"},
	{"Sort", SortCPU, "P", "sort by CPU"},
	{"Sort", SortMemory, "M", "sort by memory"},
	{"Sort", SortTime, "T", "sort by CPU time"},
	{"Sort", SortPID, "N", "sort by pid"},

	{"Select", Select, "space", "select several"},
	{"Select", SelectAll, "A ctrl+a", "select every match of the filter"},
	{"Select", SelectSafe, "S", "select the safe problems"},
	{"Select", Unselect, "U", "select none"},
	{"Select", CopyPID, "c", "copy the pid"},
	{"Select", CopyCommand, "C", "copy the command"},

	{"More", Commands, ": f2", "search all commands"},
	{"More", Mark, "m", "mark a turn start, or unmark"},
	{"More", Keep, "K", "keep it from stops, or not"},
	{"More", Pause, "p", "pause the display"},
	{"More", Log, "L", "past stops"},
	{"More", Back, "esc", "back; never quits"},
	{"More", Suspend, "ctrl+z", "suspend agtree"},
	{"More", Help, "? f1", "help and legend"},
	{"More", Quit, "q f10 ctrl+c", "quit"},
}

// ChangesProcesses reports whether an action signals, pauses or renices.
func (a Action) ChangesProcesses() bool { return a.group() == changing }

// OpensView reports whether an action may put another view on screen.
func (a Action) OpensView() bool { return a.group() == opening }

func (a Action) group() string {
	for _, d := range defaults {
		if d.action == a {
			return d.group
		}
	}
	return ""
}
