package actions

import (
	"testing"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

func TestNothingPredatesAPlanThatIsBeingMade(t *testing.T) {
	standIn := &model.Node{Process: &proctable.Process{Started: -time.Hour}}
	if newScope(false).predatesPlan(standIn) {
		t.Error("a stand-in that is older than the boot would be left running")
	}
}
