package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
)

// durationFlag adds a flag that takes days too, and says what is wrong with a bare number.
func durationFlag(cmd *cobra.Command, into *time.Duration, name string, initial time.Duration, usage string) {
	*into = initial
	cmd.Flags().Var((*duration)(into), name, usage)
}

// duration is a pflag.Value.
type duration time.Duration

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which help leaves out
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(written string) error {
	parsed, err := text.ParseDuration(written)
	*d = duration(parsed)
	return err
}
