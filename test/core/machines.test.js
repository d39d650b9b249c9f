import { describe, expect, test } from "vitest";
import { advance, InvalidTransitionError, movesFrom, movesOf } from "../../src/core/machines/machine.js";
import { pullRequestMachine } from "../../src/core/machines/pull-request.js";
import { taskMachine } from "../../src/core/machines/task.js";
import { ticketMachine } from "../../src/core/machines/ticket.js";
import { worktreeMachine } from "../../src/core/machines/worktree.js";

const early = "not_started scoped started planned coded tested reviewed";

/** The edges that scripts rely on, as [from, move, to]. A machine may have more. */
const promises = [
  {
    machine: ticketMachine,
    initial: "not_started",
    edges: [
      ["not_started", "scope", "scoped"],
      ["not_started scoped started", "code_direct", "coded"],
      [`${early} in_review retrospected`, "reconcile_reviewed", "reviewed"],
      [`${early} shipped in_review merged`, "reconcile_merged", "merged"],
      [`${early} review_posted`, "mark_review_no_action", "review_posted"],
      [`${early} review_posted`, "mark_reviewed_externally", "review_posted"],
      [`${early} shipped in_review merged retrospected`, "ignore", "ignored"],
      ["scoped started", "start", "started"],
      ["started", "plan", "planned"],
      ["planned", "code", "coded"],
      ["coded tested reviewed", "rework", "started"],
      ["coded", "test", "tested"],
      ["tested", "review", "reviewed"],
      ["reviewed shipped", "ship", "shipped"],
      ["shipped in_review merged retrospected delivered", "reopen", "started"],
      ["shipped", "request_review", "in_review"],
      ["in_review merged", "mark_merged", "merged"],
      ["merged delivered", "reopen_for_followup", "reviewed"],
      ["merged retrospected", "retrospect", "retrospected"],
      ["retrospected", "mark_delivered", "delivered"],
    ],
  },
  {
    machine: worktreeMachine,
    initial: "created",
    edges: [
      ["created provisioned services_up ready", "teardown", "created"],
      ["created provisioned", "provision", "provisioned"],
      ["provisioned services_up ready", "db_refresh", "provisioned"],
      ["provisioned services_up ready", "start_services", "services_up"],
      ["services_up", "start_failed", "provisioned"],
      ["services_up ready", "stop_services", "provisioned"],
      ["services_up ready", "verify", "ready"],
    ],
  },
  {
    machine: taskMachine,
    initial: "pending",
    edges: [
      ["pending", "claim", "claimed"],
      ["claimed", "success", "completed"],
      ["claimed", "error", "failed"],
      ["claimed", "lease_expired", "pending"],
    ],
  },
  {
    machine: pullRequestMachine,
    initial: "open",
    edges: [
      ["open", "request_review", "review_requested"],
      ["open review_requested approved", "mark_merged", "merged"],
      ["open review_requested approved", "mark_closed", "closed"],
      ["review_requested", "approve", "approved"],
    ],
  },
];

describe.each(promises)("the $machine.name machine", ({ machine, initial, edges }) => {
  const states = new Set(Object.values(machine.moves).flatMap(({ from, to }) => [...from, to]));

  test.each(edges)("goes from %s by %s to %s", (from, move, to) => {
    for (const state of from.split(" ")) expect(advance(machine, state, move)).toBe(to);
  });

  test("reaches every state from its first", () => {
    const reached = new Set([machine.initial]);
    for (const state of reached)
      for (const move of movesFrom(machine, state)) reached.add(advance(machine, state, move));
    expect([machine.initial, reached]).toEqual([initial, states]);
  });

  test("raises InvalidTransitionError for every other move", () => {
    for (const state of states) {
      const illegal = movesOf(machine).filter((move) => !machine.moves[move].from.includes(state));
      for (const move of illegal) expect(() => advance(machine, state, move)).toThrow(InvalidTransitionError);
    }
  });
});
