import { hash } from "node:crypto";
import * as z from "zod";
import type { Edit } from "../../core/journal.js";
import type { CallDescription, Effect, ToolResult, ToolSpec } from "../../core/ports/tools.js";
import type { Place, Workspace } from "../workspace.js";

/** The most that one call tells the model. */
export const MOST_CHARACTERS = 24_000;

export interface ToolContext {
  signal: AbortSignal;
  /** Is given an edit's before-image. The file changes only once this has resolved. */
  beforeEdit(edit: Edit): Promise<void>;
}

export interface PreparedCall {
  description: CallDescription;
  /** Does what was described, and nothing else. */
  run(context: ToolContext): Promise<ToolResult>;
}

/** Both steps reject with a message that is meant for the model. */
export interface Tool extends ToolSpec {
  effect: Effect;
  /** Checks the input and works out what the call would do. Changes nothing. */
  prepare(workspace: Workspace, input: unknown): Promise<PreparedCall>;
}

export interface Plan {
  places: Place[];
  preview: string;
  run(context: ToolContext): Promise<ToolResult> | ToolResult;
}

export const succeeded = (output: string): ToolResult => ({ output, failed: false });

/** A result by which the model knows a version of a file. The journal keeps that for a run that resumes. */
export function shownWith(workspace: Workspace, seen: [string, string], output: string): ToolResult {
  workspace.seen.set(...seen);
  return { ...succeeded(output), seen };
}

/** Plans work on one path. A path outside the workspace is described, but nothing there is ever opened. */
export async function planAt(
  place: Place,
  plan: () => Promise<Omit<Plan, "places">> | Omit<Plan, "places">,
): Promise<Plan> {
  if (!place.outside) return { places: [place], ...(await plan()) };
  return {
    places: [place],
    preview: place.shown,
    run: () => Promise.reject(new Error("That is outside the workspace.")),
  };
}

/** Every request carries the schemas, so they leave out what tells a model nothing. */
export function schemaOf(input: z.ZodObject): ToolSpec["schema"] {
  const { properties, required } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      for (const key of ["minimum", "minLength", "default"]) delete jsonSchema[key];
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { type: "object", properties, ...(required && { required }) };
}

function parseInput<Input extends z.ZodObject>(schema: Input, input: unknown): z.output<Input> {
  // Models often write null for an argument that they mean to leave out.
  const parsed = schema.safeParse(
    Object.fromEntries(Object.entries(input ?? {}).filter(([, value]) => value !== null)),
  );
  if (parsed.success) return parsed.data;
  throw new Error(`The arguments are wrong:\n${z.prettifyError(parsed.error)}`);
}

export function defineTool<Input extends z.ZodObject>(definition: {
  name: string;
  description: string;
  effect: Effect;
  input: Input;
  plan(input: z.output<Input>, workspace: Workspace): Promise<Plan> | Plan;
}): Tool {
  const { name, description, effect } = definition;
  return {
    name,
    description,
    effect,
    schema: schemaOf(definition.input),
    async prepare(workspace, given) {
      const input = parseInput(definition.input, given);
      const plan = await definition.plan(input, workspace);
      return {
        description: {
          effect,
          paths: plan.places.map(({ shown }) => shown),
          protected: effect === "write" && plan.places.some((place) => place.protected),
          outside: plan.places.some(({ outside }) => outside),
          preview: plan.preview,
          fingerprint: hash("sha256", JSON.stringify([name, input, plan.preview])),
        },
        run: async (context) => plan.run(context),
      };
    },
  };
}

/** As many of `items` from `start` as fit, and how to get the rest. */
export function page<T>(
  items: readonly T[],
  start: number,
  most: number,
  show: (item: T, index: number) => string,
  more: (next: number) => string,
): string {
  const lines: string[] = [];
  let size = 0;
  for (const item of items.slice(start, start + most)) {
    const line = show(item, start + lines.length);
    size += line.length + 1;
    if (size > MOST_CHARACTERS && lines.length > 0) break;
    lines.push(line);
  }
  const next = start + lines.length;
  return [...lines, ...(next < items.length ? [`[${items.length - next} more. ${more(next)}]`] : [])].join("\n");
}
