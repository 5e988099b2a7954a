// Command outside is built as a module of its own. It prints each agent's verdict through package engine.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	e := must(engine.Open(context.Background(), engine.Options{}))
	defer e.Close()
	for _, a := range must(e.Look(context.Background(), view.Query{})).Agents {
		fmt.Println(a.ID, a.Verdict, a.Source, len(a.Processes))
	}
}
