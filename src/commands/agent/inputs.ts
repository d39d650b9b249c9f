import * as z from "zod";
import { type Action, permissionModes } from "../../core/permissions.js";
import { idInput } from "../shapes.js";

const word = z.string().min(1);
const off = (about: string) => z.boolean().default(false).describe(about);

export const whereInput = z.object({
  root: word.optional().describe("The folder to work in; by default this one"),
  config: word.optional().describe("A JSON file of defaults, in place of .teaagent/config.json"),
  profile: word.optional().describe("One of that file's profiles"),
});

export const providerInput = word.describe("One of t3 model providers, replay, or an OpenAI-compatible URL");
export const modelInput = word.optional().describe("The model; for replay, a run's number or a JSON Lines file");
export const taskInput = z.string().trim().min(1).max(1_000_000).describe("What to do");
export const limitInput = z.int().min(1).default(20).describe("The most to list");
export const runIdInput = z.object({ run_id: idInput.describe("The run's number"), ...whereInput.shape });

export const modeFlags = {
  model: modelInput,
  permission_mode: z.enum(permissionModes).optional().describe(permissionModes.join(", ")),
  allow_destructive: off("The same as --permission-mode allow"),
};

export const planFlags = {
  route_model: off("Choose the model by the kind of task"),
  memory_limit: z.int().min(0).max(50).optional().describe("The most memories to recall; by default 5"),
};

export const runFlags = {
  ...modeFlags,
  approve_call_id: z.array(word).optional().describe("Approve one call with this id"),
  subagent: off("Let the model hand tasks to subagents, which share its budget"),
  max_subagent_depth: z.int().min(0).max(5).optional().describe("How many levels of them; by default 1"),
  heartbeat: z.number().min(0).max(86_400).optional().describe("Seconds between heartbeats in the audit log"),
  ...whereInput.shape,
};

export const newTaskInput = z.object({
  provider: providerInput,
  task: taskInput,
  clarify: off("Stop first if the task is too vague"),
  ...planFlags,
  ...runFlags,
});

export const hitlInput = off("Show each call that needs approval, and read y or n");

/** To approve a call is a person's decision, whichever flag says it. */
export const approvingNeeds = (input: { approve_call_id?: string[] | undefined; hitl_approval?: boolean }): Action[] =>
  input.approve_call_id || input.hitl_approval ? ["decide"] : [];
