import * as z from "zod";
import { clarify } from "../../core/clarify.js";
import { done } from "../../core/problems.js";
import { defineCommand } from "../../runtime/command.js";
import { planTask } from "../../workflows/agent/plan.js";
import { describeMemory, memoryShape } from "../memory/shape.js";
import { modeFlags, planFlags, providerInput, taskInput, whereInput } from "./inputs.js";
import { clarityShape, describeClarity, renderClarity, tooVague } from "./outcome.js";

export const command = defineCommand({
  details: "It calls no model, needs no key, and exits 2 if the task needs clarification.",
  needs: "read",
  input: z.object({ provider: providerInput, task: taskInput, ...planFlags, ...modeFlags, ...whereInput.shape }),
  positional: ["provider", "task"],
  output: z.object({
    ready: z.boolean(),
    clarification: clarityShape,
    provider: z.string(),
    model: z.string().nullable(),
    category: z.string().nullable().describe("With --route-model"),
    root: z.string(),
    permission_mode: z.string(),
    tool_count: z.int(),
    memories: z.array(memoryShape),
  }),
  async run(input, context) {
    const { options, category, memories } = await planTask(context, input);
    const clarification = describeClarity(clarify(input.task));
    const { question } = clarification;
    const value = {
      ready: question === null,
      clarification,
      provider: options.provider,
      model: options.model ?? null,
      category,
      root: options.root,
      permission_mode: options.mode,
      tool_count: (await context.adapters.agent()).tools.length,
      memories: memories.map(describeMemory),
    };
    return question ? { status: "usage", problems: tooVague(question), value } : done(value);
  },
  render: ({ clarification, provider, model, category, root, permission_mode, tool_count, memories }, { table }) =>
    table([
      ["task", renderClarity(clarification)],
      ["model", `${provider}/${model}${category ? `, for ${category}` : ""}`],
      ["root", root],
      ["mode", `${permission_mode}, with ${tool_count} tools`],
      ...memories.map(({ content }) => ["memory", content]),
    ]),
});
