import * as z from "zod";
import { ticketName } from "../../core/machines/ticket.js";
import { isoTime } from "../../core/time.js";
import type { Task } from "../../store/schema.js";
import { idInput, waitingShape } from "../shapes.js";

export const taskInput = z.object({ id: idInput.describe("The task's number") });

export const taskShape = z.object({
  id: z.int(),
  kind: z.string(),
  key: z.string(),
  ticket: z.string().nullable(),
  state: z.string(),
  machine: z.string(),
  attempts: z.int().describe("Failures that the worker has retried"),
  lost_leases: z.int(),
  parked_for: waitingShape.nullable(),
  wake_at: z.string().nullable(),
  error: z.string().nullable(),
  created_at: z.string(),
});

export const describeTask = (task: Task): z.output<typeof taskShape> => ({
  id: task.id,
  kind: task.kind,
  key: task.key,
  ticket: task.ticket_id ? ticketName(task.ticket_id) : null,
  state: task.state,
  machine: task.machine,
  attempts: task.attempts,
  lost_leases: task.lost_leases,
  parked_for: task.waiting,
  wake_at: task.waiting && task.wake_at ? isoTime(task.wake_at) : null,
  error: task.error,
  created_at: isoTime(task.created_at),
});
