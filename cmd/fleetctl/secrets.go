package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type secretName struct {
	Name string `json:"name"`
}

func secretCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "secret", Short: "Store values that tasks type and nobody reads back"},
		&cobra.Command{
			Use:   "set NAME",
			Short: "Store the value on standard input",
			Example: `  fleetctl secret set SHOP_PASSWORD < password.txt
  fleetctl submit --secret password=SHOP_PASSWORD sign-in.yaml`,
			Args: one("name, with the value on standard input"),
			RunE: run(setSecret),
		},
		&cobra.Command{
			Use:   "list",
			Short: "List the secrets' names",
			Args:  cobra.NoArgs,
			RunE: run(func(ctx context.Context, s session) error {
				secrets, err := s.fleet.Secrets(ctx)
				return show(s, secrets, err, func(secrets []wire.Secret) { s.out.Table("NAME SET", secretRows(secrets)) })
			}),
		},
		&cobra.Command{
			Use:   "delete NAME",
			Short: "Forget a secret",
			Args:  one("name"),
			RunE: run(func(ctx context.Context, s session) error {
				err := s.fleet.DeleteSecret(ctx, s.args[0])
				return show(s, secretName{s.args[0]}, err, func(secretName) { s.out.Line("Deleted %s.", s.args[0]) })
			}),
		})
}

func secretRows(secrets []wire.Secret) (rows [][]string) {
	for _, secret := range secrets {
		rows = append(rows, []string{secret.Name, secret.SetAt.Local().Format(time.DateTime)})
	}
	return rows
}

func setSecret(ctx context.Context, s session) (err error) {
	const maxBytes = 64 << 10
	var value []byte
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		s.out.Note("Type the value of %s, which will not show, and press Enter.", s.args[0])
		value, err = term.ReadPassword(stdin)
	} else {
		value, err = io.ReadAll(transform.NewReader(io.LimitReader(os.Stdin, maxBytes), unicode.BOMOverride(transform.Nop)))
	}
	if err == nil && !utf8.Valid(value) {
		err = errors.New("the value is not UTF-8; save it as UTF-8")
	}
	if err != nil {
		return cli.Usage(err)
	}
	if err := s.fleet.SetSecret(ctx, s.args[0], strings.Trim(string(value), "\r\n")); err != nil {
		return err
	}
	cli.Show(s.out, secretName{s.args[0]}, func(secretName) { s.out.Line("Stored %s.", s.args[0]) })
	return nil
}
