package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func tokenCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "token", Short: "Give people and scripts tokens of their own"},
		createTokenCommand(),
		&cobra.Command{
			Use:   "list",
			Short: "List the tokens, without their strings",
			Args:  cobra.NoArgs,
			RunE: run(func(ctx context.Context, s session) error {
				tokens, err := s.fleet.Tokens(ctx)
				return show(s, tokens, err, func(tokens []wire.Token) { s.out.Table("NAME ROLE STATE CREATED BY EXPIRES", tokenRows(tokens)) })
			}),
		},
		&cobra.Command{
			Use:   "revoke NAME",
			Short: "End a token at once. Its tasks go on",
			Args:  one("token's name"),
			RunE: run(func(ctx context.Context, s session) error {
				revoked, err := s.fleet.RevokeToken(ctx, s.args[0])
				return show(s, revoked, err, func(wire.Token) { s.out.Line("Revoked %s.", revoked.Name) })
			}),
		})
}

func createTokenCommand() *cobra.Command {
	var role string
	var expires lifetime
	var tunnel bool
	command := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print it this once",
		Long: `Make a token, and print it this once. Each role may do all that those above it may:

  viewer     read tasks, phones and screens
  submitter  submit, cancel and retry tasks, and answer their questions
  approver   approve risky actions, and submit with --allow
  admin      manage secrets, tokens and phones, and read the audit trail`,
		Example: `  fleetctl token create ci --role submitter --expires 90d > ci.token
  fleetctl --token-file ci.token list`,
		Args: one("name for the token"),
		RunE: run(func(ctx context.Context, s session) error {
			issued, err := s.fleet.CreateToken(ctx, wire.TokenRequest{Name: s.args[0], Role: access.Role(role), Tunnel: tunnel, ExpiresIn: task.Duration(expires)})
			return show(s, issued, err, func(wire.IssuedToken) {
				s.out.Line("%s", issued.Value)
				s.out.Note("Keep this token, which cannot be shown again. Its user sets it as FLEET_TOKEN.")
			})
		}),
		PreRunE: func(*cobra.Command, []string) error {
			if role == "" {
				return cli.Usage(fmt.Errorf("--role is missing; choose from %v", access.Roles))
			}
			return nil
		},
	}
	command.Flags().StringVar(&role, "role", "", fmt.Sprintf("the token's `ROLE`: %v", access.Roles))
	command.Flags().Var(&expires, "expires", "end the token after this `TIME`, such as 12h or 90d (default: never)")
	command.Flags().BoolVar(&tunnel, "tunnel", false, "let it use the shell and the adb tunnel of phones that it leases, which no risk gate guards")
	cli.Complete(command, "role", access.Roles)
	return command
}

func tokenRows(tokens []wire.Token) (rows [][]string) {
	for _, token := range tokens {
		expires := "never"
		if !token.ExpiresAt.IsZero() {
			expires = token.ExpiresAt.Local().Format(time.DateTime)
		}
		role := string(token.Role)
		if token.Tunnel && token.Role != access.Admin {
			role += "+tunnel"
		}
		rows = append(rows, []string{token.Name, role, string(token.State), token.CreatedAt.Local().Format(time.DateTime), token.CreatedBy, expires})
	}
	return rows
}
