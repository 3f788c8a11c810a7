package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/taskfile"
)

type lintReport struct {
	Files    int            `json:"files"`
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
	Findings []flow.Finding `json:"findings"`
}

func lintCommand() *cobra.Command {
	return lintWith("Check suites, task files and flows, without a server", taskfile.Lint)
}

func flowLintCommand() *cobra.Command {
	return lintWith("Check flows and the files that they call, without a server", taskfile.LintFlow)
}

func lintWith(short string, lint func(path string) []flow.Finding) *cobra.Command {
	return &cobra.Command{
		Use:   "lint FILE...",
		Short: short,
		Long:  short + ".\n\nExit codes: 0 with warnings at most, 2 with an error.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give at least one file")
			}
			return nil
		},
		RunE: func(command *cobra.Command, paths []string) error {
			report, out := lintAll(paths, lint), cli.PrinterOf(command)
			cli.Show(out, report, func(report lintReport) {
				for _, finding := range report.Findings {
					out.Line("%s", finding.String())
				}
				out.Note("%s: %s, %s", counted(report.Files, "file"), counted(report.Errors, "error"), counted(report.Warnings, "warning"))
			})
			if report.Errors > 0 {
				return cli.ErrBadInput
			}
			return nil
		},
	}
}

func lintAll(paths []string, lint func(path string) []flow.Finding) lintReport {
	report := lintReport{Files: len(paths), Findings: []flow.Finding{}}
	seen := map[flow.Finding]bool{} // several files may call one flow
	for _, path := range paths {
		for _, finding := range lint(path) {
			switch {
			case seen[finding]:
				continue
			case finding.Severity == flow.SeverityError:
				report.Errors++
			default:
				report.Warnings++
			}
			seen[finding], report.Findings = true, append(report.Findings, finding)
		}
	}
	return report
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
