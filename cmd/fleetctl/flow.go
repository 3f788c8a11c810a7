package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
)

func flowCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "flow",
		Short: "Check, draw, write and store flows",
	}, slices.Concat(storedFlowCommands(), flowToolCommands(), recordingCommands())...)
}
