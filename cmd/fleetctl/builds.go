package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
)

func buildCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "build", Short: "Keep builds of an app under a name"},
		&cobra.Command{
			Use:   "push NAME FILE...",
			Short: "Make .apk, .hap and .hsp files the newest build under a name",
			Long: `Make .apk, .hap and .hsp files the newest build under a name, and print its digest.

A build may hold several apps, for both platforms. Files of one app are installed together, as its parts.`,
			Example: "  fleetctl build push shop-main shop.apk shop-test.apk shop.hap",
			RunE:    run(pushBuild),
		},
		deleteBuildCommand(),
		&cobra.Command{
			Use:   "list [NAME]",
			Short: "List builds, newest first, and the suites that each is the last good build of",
			Args:  cobra.MaximumNArgs(1),
			RunE:  run(listBuilds),
		})
}

func pushBuild(ctx context.Context, s session) error {
	if len(s.args) < 2 {
		return cli.Usage(errors.New("give a name and the build's files, as in `fleetctl build push shop-main shop.apk`"))
	}
	if err := task.ValidateBuildName(s.args[0]); err != nil {
		return cli.Usage(err)
	}
	apps, err := cli.Apps(s.args[1:])
	if err != nil {
		return cli.Usage(err)
	}
	build, err := s.fleet.PushBuild(ctx, s.args[0], apps)
	return show(s, build, err, func(task.Build) { s.out.Line("%s", build.Digest) })
}

func listBuilds(ctx context.Context, s session) error {
	builds, err := s.fleet.Builds(ctx, strings.TrimSpace(cmp.Or(s.args...)))
	return show(s, builds, err, func([]task.Build) {
		var rows [][]string
		for _, build := range builds {
			var files []string
			for _, app := range build.Apps {
				for _, file := range app.Files {
					files = append(files, file.Name)
				}
			}
			rows = append(rows, []string{
				build.Name, fmt.Sprintf("%.12s", build.Digest), build.PushedAt.Format(time.RFC3339), build.PushedBy,
				strings.Join(build.LastGoodFor, ","), strings.Join(files, ","),
			})
		}
		s.out.Table("NAME DIGEST PUSHED BY LAST-GOOD-FOR FILES", rows)
	})
}

func deleteBuildCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete NAME",
		Short:   "Forget every build under a name; their files go with the last task that used them",
		Example: `  fleetctl build delete shop/pr-412`,
		Args:    one("build's name"),
		RunE: run(func(ctx context.Context, s session) error {
			err := s.fleet.DeleteBuilds(ctx, s.args[0])
			return show(s, map[string]string{"deleted": s.args[0]}, err, func(map[string]string) { s.out.Line("Deleted the builds of %s.", s.args[0]) })
		}),
	}
}
