package engine_test

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

// startAgent runs a stand-in for Claude Code, with one tool, and returns its pid.
func startAgent() string {
	agent := exec.Command("bash", "-c", `exec -a claude bash -c 'sleep 60 & echo; wait'`)
	ready, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		panic(err)
	}
	_, _ = ready.Read(make([]byte, 1))
	go func() { _ = agent.Wait() }()
	return strconv.Itoa(agent.Process.Pid)
}

func open(ctx context.Context) *engine.Engine {
	e, err := engine.Open(ctx, engine.Options{})
	if err != nil {
		panic(err)
	}
	return e
}

// stop ends a stand-in.
func stop(ctx context.Context, e *engine.Engine, pid string) {
	plan, err := e.Plan(ctx, view.Request{Targets: []string{pid}})
	if err == nil {
		_, err = e.Stop(ctx, plan, view.StopOptions{})
	}
	if err != nil {
		panic(err)
	}
}

func ExampleEngine_Look() {
	ctx := context.Background()
	e := open(ctx)
	defer e.Close()
	defer stop(ctx, e, startAgent())

	listing, err := e.Look(ctx, view.Query{})
	if err != nil {
		panic(err)
	}
	for _, a := range listing.Agents {
		fmt.Println(a.Kind, a.Verdict, len(a.Processes))
	}
	// Output: claude live 1
}

func ExampleEngine_Probe() {
	ctx, pid := context.Background(), startAgent()
	e := open(ctx)
	defer e.Close()
	defer stop(ctx, e, pid)

	for _, since := range []time.Duration{-time.Minute, time.Minute} {
		judgement, err := e.Probe(ctx, pid, view.ProbeOptions{Since: time.Now().Add(since)})
		if err != nil {
			panic(err)
		}
		fmt.Println(judgement.Verdict)
	}
	// Output:
	// live
	// settled
}

func ExampleEngine_Stop() {
	ctx, pid := context.Background(), startAgent()
	e := open(ctx)
	defer e.Close()

	plan, err := e.Plan(ctx, view.Request{Targets: []string{pid}})
	if err != nil {
		panic(err)
	}
	fmt.Println(plan.Running, "to stop, with", len(plan.Report.Cautions), "cautions")
	report, err := e.Stop(ctx, plan, view.StopOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(report.Outcome)
	// Output:
	// 2 to stop, with 0 cautions
	// stopped
}

func ExampleEngine_Subscribe() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e, pid := open(ctx), startAgent()
	defer e.Close()

	events, _ := e.Subscribe(ctx, view.Subscription{Interval: 100 * time.Millisecond})
	for event := range events {
		switch event.Kind {
		case view.AgentStarted:
			fmt.Println(event.Kind, event.Agent.Kind)
			stop(ctx, e, pid)
		case view.AgentExited:
			fmt.Println(event.Kind, event.Agent.Kind)
			cancel()
		}
	}
	// Output:
	// agent-started claude
	// agent-exited claude
}
