import * as z from "zod";
import { type Parameter, parametersOf } from "../../core/prompt-template.js";
import { isoTime } from "../../core/time.js";
import type { Prompt } from "../../store/prompts.js";

export const nameInput = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "use up to 64 lower-case letters, digits, dashes and underscores")
  .describe("The prompt's name");

export const versionInput = z.object({
  name: nameInput,
  version: z.int32().positive().optional().describe("An earlier version, in place of the newest"),
});

export const promptShape = z.object({
  name: z.string(),
  version: z.int(),
  description: z.string(),
  parameters: z.array(z.object({ name: z.string(), default: z.string().nullable() })),
  saved_at: z.string(),
});

export const describePrompt = (prompt: Prompt): z.output<typeof promptShape> => ({
  name: prompt.name,
  version: prompt.version,
  description: prompt.description,
  parameters: parametersOf(prompt.template),
  saved_at: isoTime(prompt.created_at),
});

export const showParameters = (parameters: readonly Parameter[]): string =>
  parameters.map((each) => (each.default === null ? each.name : `${each.name}=${each.default}`)).join(" ");
