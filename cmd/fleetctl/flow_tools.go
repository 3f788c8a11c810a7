package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/describe"
	"github.com/phonefleet/phonefleet/internal/flow/graph"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func flowToolCommands() []*cobra.Command {
	return []*cobra.Command{flowLintCommand(), flowGraphCommand(), flowNodesCommand(), flowSchemaCommand(), flowGenerateCommand()}
}

type drawing struct {
	Format  string `json:"format"`
	File    string `json:"file,omitempty"`
	Picture string `json:"picture,omitempty"`
}

func flowGraphCommand() *cobra.Command {
	var format, output string
	command := &cobra.Command{
		Use:     "graph FILE",
		Short:   "Draw a flow as SVG or Mermaid",
		Example: "  fleetctl flow graph checkout.json -o checkout.svg",
		Args:    one("flow file"),
		RunE: func(command *cobra.Command, args []string) error {
			drawn, err := draw(args[0], format, output)
			if err != nil {
				return cli.Usage(err)
			}
			out := cli.PrinterOf(command)
			cli.Show(out, drawn, func(drawn drawing) { _, _ = fmt.Fprint(out.Out, drawn.Picture) })
			return nil
		},
	}
	command.Flags().StringVar(&format, "format", "", "svg or mermaid (default svg, or mermaid for a file named .mmd or .mermaid)")
	command.Flags().StringVarP(&output, "output", "o", "", "write the picture to this `FILE`")
	return command
}

func draw(path, format, output string) (drawing, error) {
	drawn := drawing{Format: strings.ToLower(format), File: output}
	switch extension := strings.ToLower(filepath.Ext(output)); {
	case taskfile.IsPath(output) || slices.Contains([]string{".png", ".jpg", ".jpeg", ".pdf"}, extension):
		return drawn, fmt.Errorf("%s is no name for SVG or Mermaid; end it in .svg or .mmd", output)
	case format != "":
	case extension == ".mmd" || extension == ".mermaid":
		drawn.Format = "mermaid"
	default:
		drawn.Format = "svg"
	}
	render := map[string]func(*graph.Picture) []byte{"svg": (*graph.Picture).SVG, "mermaid": (*graph.Picture).Mermaid}[drawn.Format]
	if render == nil {
		return drawn, fmt.Errorf("unknown format %.60q; use svg or mermaid", format)
	}
	bundle, err := taskfile.ReadFlow(path)
	if bundle.Source == "" && err != nil { // a called file that is missing is no part of the picture
		return drawn, err
	}
	program, err := flow.Bundle{Name: bundle.Name, Source: bundle.Source}.Program()
	if err != nil {
		return drawn, err
	}
	picture := render(graph.New(filepath.Base(path), program.Main, nodes.Catalogue()))
	if output != "" {
		return drawn, os.WriteFile(output, picture, 0o600)
	}
	drawn.Picture = string(picture)
	return drawn, nil
}

func flowNodesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "nodes [TYPE]",
		Short:   "List the types of node, or describe one",
		Example: "  fleetctl flow nodes click",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			out, entries := cli.PrinterOf(command), describe.Entries(nodes.Lists())
			if len(args) == 0 {
				cli.Show(out, entries, func(entries []describe.Entry) {
					var rows [][]string
					for _, e := range entries {
						rows = append(rows, []string{e.Type, e.Category, e.Android.Level, e.HarmonyOS.Level, strings.TrimPrefix(e.Dangerous, "never")})
					}
					out.Table("TYPE CATEGORY ANDROID HARMONYOS DANGEROUS", rows)
				})
				return nil
			}
			entry, err := describe.Find(entries, args[0])
			if err != nil {
				return cli.Usage(err)
			}
			cli.Show(out, entry, func(entry describe.Entry) {
				for _, line := range entry.Lines() {
					out.Line("%s", line)
				}
			})
			return nil
		},
	}
}

func flowSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema [TYPE]",
		Short:   "Print the JSON Schema of a flow file, or of one type's parameters",
		Example: "  fleetctl flow schema > flow.schema.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			types := nodes.Catalogue()
			schema := describe.File(types)
			if len(args) == 1 {
				entry, err := describe.Find(describe.Entries(nodes.Lists()), args[0])
				if err != nil {
					return cli.Usage(err)
				}
				schema = describe.Parameters(types[entry.Type])
			}
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			return encoder.Encode(schema)
		},
	}
}

func flowGenerateCommand() *cobra.Command {
	var request wire.DraftRequest
	var output string
	command := &cobra.Command{
		Use:     "generate REQUEST",
		Short:   "Have fleetd's chat model write a flow, without running it",
		Example: `  fleetctl flow generate "Add the blue mug to the basket" --app com.example.shop -o mug.json`,
		Args:    one("request, in quotes"),
		RunE: run(func(ctx context.Context, s session) error {
			if err := checkNewFile(output); err != nil {
				return cli.Usage(err)
			}
			request.Request = s.args[0]
			draft, err := s.fleet.DraftFlow(ctx, request)
			if err != nil {
				return err
			}
			return deliverDraft(s.out, draft, output)
		}),
	}
	command.Flags().StringVar(&request.App, "app", "", "the app's package or bundle `NAME`")
	command.Flags().StringVar(&request.Platform, "platform", "", "android or harmonyos (default: the device's, or both)")
	command.Flags().StringVar(&request.Device, "device", "", "show the model the present screen of the phone with this `ID`")
	command.Flags().StringVarP(&output, "output", "o", "", "write the flow to this new `FILE`")
	return command
}

// checkNewFile refuses before the model is paid, and keeps a draft from replacing a flow that someone has worked on.
func checkNewFile(path string) error {
	if path == "" {
		return nil
	}
	if _, err := os.Lstat(path); err == nil {
		return errors.New(path + " exists; name a new file, or remove it first")
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("%w; create the folder first", err)
	}
	return nil
}

func deliverDraft(out cli.Printer, draft wire.Draft, output string) error {
	if output != "" {
		if err := os.WriteFile(output, []byte(draft.Source), 0o600); err != nil {
			_, _ = fmt.Fprint(out.Err, draft.Source)
			return cli.Usage(fmt.Errorf("%w; save the flow above yourself", err))
		}
	}
	cli.Show(out, draft, func(draft wire.Draft) {
		if output == "" {
			_, _ = fmt.Fprint(out.Out, draft.Source)
		}
	})
	for _, warning := range draft.Warnings {
		out.Note("warning: %s", warning)
	}
	for _, node := range draft.Dangerous {
		out.Note("dangerous: line %d: node %.80q is an %s, and needs a role that allows it", node.Line, node.Node, node.Type)
	}
	out.Note("A model wrote this flow, and it has not been run. Read it before you submit it.")
	return nil
}
