package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	maxCommandBytes = 256 << 10
	// handApprovalTime is how long a question about an action by hand, and its approval, last.
	handApprovalTime = 15 * time.Minute
)

// inHand returns the start of a request to the phone that the caller may use now.
func (s *Service) inHand(ctx context.Context, id string, op hand.Op) (store.Record, hand.Request, error) {
	record, err := s.leaseRecord(ctx, id)
	if err == nil {
		err = cmp.Or(mayHandle(ctx, record.Task), refuseInactive(s.viewLease(ctx, record)))
	}
	call, _ := record.InHand()
	return record, hand.Request{Call: call, Op: op, By: access.From(ctx).Name}, err
}

func (s *Service) askHost(ctx context.Context, request hand.Request) (hand.Reply, error) {
	reply, err := hand.Ask(ctx, s.NATS, request)
	return reply, handRefusal(request, err)
}

func handRefusal(request hand.Request, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, hand.ErrEnded):
		return wire.Conflict("%s no longer has %s in hand; `fleetctl events %[1]s` shows how that ended, and what was done", request.Task, request.Lease.Phone)
	default:
		return wire.Unavailable("%s: %v", request.Lease.Phone, err)
	}
}

// LeaseScreen reads what a leased phone shows, and wakes it if need be.
func (s *Service) LeaseScreen(ctx context.Context, id string) (adapters.Screen, error) {
	_, request, err := s.inHand(ctx, id, hand.Screen)
	if err != nil {
		return adapters.Screen{}, err
	}
	reply, err := s.askHost(ctx, request)
	reply.Screen.Elements = orEmpty(reply.Screen.Elements)
	return reply.Screen, err
}

// LeaseScreenshot pictures a leased phone, as PNG or JPEG.
func (s *Service) LeaseScreenshot(ctx context.Context, id string) ([]byte, error) {
	_, request, err := s.inHand(ctx, id, hand.Screenshot)
	if err != nil {
		return nil, err
	}
	reply, err := s.askHost(ctx, request)
	return reply.Image, err
}

// DeviceScreenshot pictures any phone, between the steps of whatever task runs.
func (s *Service) DeviceScreenshot(ctx context.Context, name string) ([]byte, error) {
	phone, err := s.Device(name)
	if err != nil {
		return nil, err
	}
	reply, err := s.askHost(ctx, hand.Request{Op: hand.Glance, Call: task.Call{Task: phone.Holder, Lease: task.Lease{Phone: phone.ID, Host: phone.Host}}})
	if err != nil && phone.Reason != "" {
		err = wire.Unavailable("%v. It is %s: %s", err, phone.State, phone.Reason)
	}
	return reply.Image, err
}

// RunsAlone reports whether Control takes a type. It takes none that leads to other nodes, or needs a model.
func RunsAlone(t *flow.Type) bool {
	steers := func(p flow.Param) bool {
		return p.Kind == flow.NodeParam || p.Kind == flow.NodesParam || p.Kind == flow.FlowParam
	}
	return len(t.Branches) == 0 && !t.Plain && !t.ReadsError && !slices.ContainsFunc(t.Params, steers) && t.Name != "ACTION_AI_CHAT" && t.Name != "ACTION_RUN_GOAL"
}

// flowOf checks a command, and returns it as a flow of one node with lint's warnings.
func flowOf(ctx context.Context, command wire.Command) (source string, warnings []string, _ error) {
	types, size := nodes.Catalogue(), len(command.Params)
	for name, value := range command.Variables {
		size += len(name) + len(value)
	}
	switch kind := types[command.Type]; {
	case kind == nil:
		return "", nil, wire.Invalid("type: no node type is named %.80q; `fleetctl flow nodes` lists them", command.Type)
	case !RunsAlone(kind):
		return "", nil, wire.Invalid("type: %s leads to other nodes or needs a model; submit it in a flow", kind.Name)
	case size > maxCommandBytes || len(command.Key) > task.MaxIdempotencyKeyLength:
		return "", nil, wire.Invalid("params and variables may hold %d KiB, and key %d bytes; send less", maxCommandBytes>>10, task.MaxIdempotencyKeyLength)
	}
	// Through a map, so that a repeat is the same command in whatever order its client writes the parameters.
	params := map[string]json.RawMessage{}
	if len(command.Params) > 0 && json.Unmarshal(command.Params, &params) != nil {
		return "", nil, wire.Invalid(`params: give a JSON object, such as {"target": "Sign in"}`)
	}
	for _, param := range types[command.Type].Params { // lint only warns of it
		given := func(name string) bool { return params[name] != nil }
		if param.Required && !given(param.Name) && !slices.ContainsFunc(param.Aliases, given) {
			return "", nil, wire.Invalid("params: %s needs %s; `fleetctl flow nodes %[1]s` describes it", command.Type, param.Name)
		}
	}
	written, err := json.Marshal(params)
	if err != nil {
		return "", nil, err
	}
	bundle := flow.Bundle{Source: fmt.Sprintf(`{"start_node_id": "command", "nodes": {"command": {"type": %q, "params": %s}}}`, command.Type, written)}
	for _, finding := range flow.Lint(bundle, types) {
		if finding.Severity == flow.SeverityError {
			return "", nil, wire.Invalid("params: %s", finding.Message)
		}
		warnings = append(warnings, finding.Message)
	}
	return bundle.Source, warnings, mayRunNodes(ctx, bundle)
}

// Control runs one flow node on a leased phone, through the same gate as a task's actions.
func (s *Service) Control(ctx context.Context, id string, command wire.Command) (wire.CommandResult, error) {
	record, request, err := s.inHand(ctx, id, hand.Node)
	if err == nil && command.Approve {
		err = access.Require(ctx, access.Approver, "approve a risky action")
	}
	if err != nil {
		return wire.CommandResult{}, err
	}
	result := wire.CommandResult{Key: cmp.Or(command.Key, strings.ToLower(rand.Text()))}
	if request.Text, result.Warnings, err = flowOf(ctx, command); err != nil {
		return result, err
	}
	request.Key, request.Variables = result.Key, command.Variables
	access.Note(ctx, command.Type+" on "+request.Lease.Phone)

	asked := record.AskedByHand()
	if asked != nil && (!strings.Contains(asked.Move.Key, request.Branch()) || time.Now().After(asked.Question.ExpiresAt)) {
		if _, err := s.Tasks.AskByHand(ctx, request.Task, nil); err != nil {
			return result, err
		}
		asked = nil
	}
	for approves := command.Approve; ; {
		switch {
		case asked == nil || asked.Reply != nil && asked.Reply.Granted:
		case asked.Reply != nil:
			result.Failure = task.Fail(task.SafetyBlocked, "DENIED", "%s said no: %s The action was not taken", asked.Reply.By, asked.Question.Prompt)
			result.Outcome, result.Message = wire.CommandFailed, result.Failure.Message
			return result, nil
		case !approves:
			return awaitingApproval(result, record.Task, asked.Question), nil
		default:
			if _, err := s.Tasks.ApproveByHand(ctx, request.Task, asked.Question.ID); err != nil {
				return result, err
			}
			access.Note(ctx, fmt.Sprintf("%s on %s, approving %s (%s)", command.Type, request.Lease.Phone, asked.Question.ID, asked.Question.Risk))
		}
		approves = approves && asked == nil // one approval covers one question
		reply, err := s.askHost(ctx, request)
		if err != nil || reply.Ask == nil {
			return concluded(result, reply), err
		}
		asked = &store.Asked{AskInput: *reply.Ask}
		asked.Call, asked.Question.ID = request.Call, fmt.Sprintf("%s.h-%.8s", request.Task, strings.ToLower(rand.Text()))
		asked.Question.Screenshot, asked.Question.ExpiresAt = asked.Screenshot != "", time.Now().UTC().Add(handApprovalTime)
		if _, err := s.Tasks.AskByHand(ctx, request.Task, &asked.AskInput); err != nil {
			return result, err
		}
	}
}

func awaitingApproval(result wire.CommandResult, held task.Task, question task.Question) wire.CommandResult {
	remedy := "An approver can repeat the command with its key and approve"
	if held.Spec.Manual != nil {
		remedy += ", or run `fleetctl approve " + question.ID + "`, after which you repeat it with its key"
	}
	result.Outcome, result.Question, result.Message = wire.CommandNeedsApproval, &question, question.Prompt+" It was not sent. "+remedy+"."
	return result
}

func concluded(result wire.CommandResult, reply hand.Reply) wire.CommandResult {
	result.Variables = reply.Variables
	switch ended := reply.Result; {
	case ended == nil:
		result.Outcome, result.Message = wire.CommandUnfinished, fmt.Sprintf("The node needs more than %s; repeat the command with its key to go on.", hand.WorkTime)
	case ended.Failure != nil:
		if result.Outcome, result.Failure = wire.CommandFailed, ended.Failure; ended.Failure.Category == task.CheckFailed {
			ended.Failure.Message = cmp.Or(reply.Message, ended.Failure.Message) // without the advice on writing flows
		}
		result.Message = ended.Failure.Message
	default:
		result.Outcome, result.Message, result.Warnings = wire.CommandDone, cmp.Or(reply.Message, "Done"), append(result.Warnings, ended.Warnings...)
	}
	return result
}
