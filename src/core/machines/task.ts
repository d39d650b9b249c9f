import { defineMachine, type MoveOf } from "./machine.js";

export const openTaskStates = ["pending", "claimed", "parked"] as const;

export type TaskState = (typeof openTaskStates)[number] | "completed" | "failed" | "cancelled";

export const taskMachine = defineMachine<TaskState>(
  "task",
  "pending",
)({
  claim: { from: ["pending"], to: "claimed" },
  success: { from: ["claimed"], to: "completed" },
  error: { from: ["claimed"], to: "failed" },
  lease_expired: { from: ["claimed"], to: "pending" },
  release: { from: ["claimed"], to: "pending" },
  park: { from: ["claimed"], to: "parked" },
  wake: { from: ["parked"], to: "pending" },
  cancel: { from: [...openTaskStates, "failed"], to: "cancelled" },
  reopen: { from: ["failed", "cancelled"], to: "pending" },
});

export type TaskMove = MoveOf<typeof taskMachine>;
