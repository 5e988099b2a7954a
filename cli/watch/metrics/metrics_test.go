package metrics

import (
	"bytes"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/agtree/agtree/view"
)

func TestPrometheusReadsThePage(t *testing.T) {
	const rule = `a "quoted" \ name, {odd}`
	m := New()
	m.Hear(view.Event{Kind: view.RuleFired, Rule: &view.Firing{Name: rule}})
	m.Hear(view.Event{Kind: view.StopEnded, Stop: &view.Report{Outcome: view.Stopped, FreedBytes: 3 << 30}})
	m.Hear(view.Event{Kind: view.Looked, Listing: &view.Listing{Agents: []*view.Agent{
		{Judgement: view.Judgement{Kind: "claude", Verdict: view.Live}, Core: &view.Process{Memory: 5}},
		{Judgement: view.Judgement{Kind: "codex", Verdict: view.Settled}, Core: &view.Process{Memory: 7}},
	}}})
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(m.Text()))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, m.Text())
	}
	firing, memory := families["agtree_rule_firings_total"].GetMetric()[0], families["agtree_agent_memory_bytes"].GetMetric()
	if firing.GetLabel()[1].GetValue() != rule || firing.GetCounter().GetValue() != 1 || len(memory) != 2 || memory[1].GetGauge().GetValue() != 7 ||
		families["agtree_freed_bytes_total"].GetMetric()[0].GetCounter().GetValue() != 3<<30 || len(families["agtree_agents"].GetMetric()) != 6 {
		t.Errorf("it reads otherwise than it was counted:\n%s", m.Text())
	}
}
