package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func resourceCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "resource", Short: "Keep pools of things, such as test accounts, that one task at a time may use"},
		addResourceCommand(), listResourcesCommand(), removeResourceCommand())
}

func poolFirst(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give the pool's name")
	}
	return task.ValidatePoolName(args[0])
}

func showItems(s session, items []devicepool.Item, err error) error {
	return show(s, items, err, func(items []devicepool.Item) {
		var rows [][]string
		for _, item := range items {
			fields := devicepool.Selector{}
			maps.Copy(fields, item.Fields)
			for field, secret := range item.Secrets {
				fields[field] = task.SecretMask(secret)
			}
			rows = append(rows, []string{item.Pool, item.ID, item.Holder, fields.String()})
		}
		s.out.Table("POOL ID HOLDER FIELDS", rows)
	})
}

func addResourceCommand() *cobra.Command {
	var secrets []string
	var from string
	command := &cobra.Command{
		Use:   "add POOL [ID] FIELD=VALUE...",
		Short: "Add an item to a pool, or replace the one with that id",
		Example: `  fleetctl resource add shop-users qa1 user=qa1@example.com --secret password=QA1_PASSWORD
  fleetctl resource add shop-users --from users.csv --secret password=SHOP_PASSWORD`,
		Args: poolFirst,
		RunE: run(func(ctx context.Context, s session) error {
			items, err := parseItems(s.args[1:], secrets, from)
			if err != nil {
				return cli.Usage(err)
			}
			added, err := s.fleet.AddResources(ctx, s.args[0], items)
			return showItems(s, added, err)
		}),
	}
	command.Flags().StringArrayVar(&secrets, "secret", nil, "a field whose value is a stored secret, as `FIELD=NAME` (may repeat)")
	command.Flags().StringVar(&from, "from", "", "add an item for each row of a CSV `FILE`; fields given here go to every row that lacks them")
	return command
}

func parseItems(args, secrets []string, from string) (_ []wire.NewItem, err error) {
	var given wire.NewItem
	if len(args) > 0 && !strings.Contains(args[0], "=") {
		given.ID, args = args[0], args[1:]
	}
	if given.Fields, err = parseFields(args); err != nil {
		return nil, err
	}
	if given.Secrets, err = parseFields(secrets); err != nil || from == "" {
		return []wire.NewItem{given}, err
	}
	if given.ID != "" {
		return nil, errors.New("with --from, the ids come from the file's column id; leave this one out")
	}
	return taskfile.ReadItems(from, given)
}

// parseFields repeats no value, in case it is a secret.
func parseFields(pairs []string) (map[string]string, error) {
	fields := map[string]string{}
	for _, pair := range pairs {
		field, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, errors.New("a field lacks its =; write it like user=qa1@example.com, and quote a value that holds spaces")
		}
		if _, twice := fields[field]; twice {
			return nil, fmt.Errorf("the field %.60q is given twice; keep one", field)
		}
		fields[field] = value
	}
	return fields, nil
}

func listResourcesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [POOL]",
		Short: "List the items, and the tasks that hold them",
		Args:  cobra.MaximumNArgs(1),
		RunE: run(func(ctx context.Context, s session) error {
			items, err := s.fleet.Resources(ctx, strings.Join(s.args, ""))
			return showItems(s, items, err)
		}),
	}
}

func removeResourceCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "remove POOL ID...",
		Short:   "Remove items from a pool; a task that holds one finishes with it",
		Example: `  fleetctl resource remove shop-users qa1`,
		Args:    poolFirst,
		RunE: run(func(ctx context.Context, s session) error {
			removed, err := s.fleet.RemoveResources(ctx, s.args[0], s.args[1:], all)
			return showItems(s, removed, err)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "remove every item of the pool")
	return command
}
