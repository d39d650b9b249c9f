import { defineMachine, type MoveOf } from "./machine.js";

export const worktreeStates = ["created", "provisioned", "services_up", "ready"] as const;

export type WorktreeState = (typeof worktreeStates)[number];

export const worktreeMachine = defineMachine<WorktreeState>(
  "worktree",
  "created",
)({
  provision: { from: ["created", "provisioned"], to: "provisioned" },
  db_refresh: { from: ["provisioned", "services_up", "ready"], to: "provisioned" },
  start_services: { from: ["provisioned", "services_up", "ready"], to: "services_up" },
  start_failed: { from: ["services_up"], to: "provisioned" },
  verify: { from: ["services_up", "ready"], to: "ready" },
  stop_services: { from: ["services_up", "ready"], to: "provisioned" },
  teardown: { from: worktreeStates, to: "created" },
});

export type WorktreeMove = MoveOf<typeof worktreeMachine>;
