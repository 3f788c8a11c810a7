package main

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/mcp/relay"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer the fleet to an AI agent, as an MCP server on standard input and output",
		Long: `Offer the fleet to an AI agent, as an MCP server on standard input and output.

The agent has the role of the token in FLEET_TOKEN or FLEET_TOKEN_FILE. On
fleetd's own machine it needs neither, and is then a submitter: it cannot
approve a risky action. Its tasks go on after this command has ended.`,
		Example: `  claude mcp add --transport stdio phonefleet -- fleetctl mcp`,
		Args:    cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			if err := relay.New(s.fleet).Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil {
				return err
			}
			return nil // a signal is how some clients say goodbye
		}),
	}
}
