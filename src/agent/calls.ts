import * as z from "zod";
import { inParallel } from "../core/async.js";
import type { AgentOutcome, Asking } from "../core/ports/agent.js";
import type { ToolResult, ToolSpec } from "../core/ports/tools.js";
import { messageOf } from "../core/problems.js";
import { suggest } from "../core/suggest.js";
import { clip } from "../core/text.js";
import { type OpenCall, wellFormed } from "./conversation.js";
import type { Run } from "./run.js";
import { MOST_CHARACTERS, schemaOf, succeeded, type Tool } from "./tools/tool.js";
import { onlyReads, workspaceTools } from "./tools/tools.js";

export const FINISH = "finish";
const SUBAGENT = "subagent";
const MOST_AT_ONCE = 8;
const CUT_SHORT =
  "The run was interrupted during this call, which may have done all, some or none of its work. Check before you repeat it.";

const subagentInput = z.strictObject({ task: z.string().min(1) });

/** The workspace's tools and the loop's own two, which touch nothing and so need no permission. */
export function toolSpecs({ tools, subagents, resultSchema }: Run): ToolSpec[] {
  const specs = tools.map(({ name, description, schema }) => ({ name, description, schema }));
  if (subagents && subagents.depth > 0) {
    const description = "Hand one self-contained task to a fresh agent with your tools and budget, and get its answer.";
    specs.push({ name: SUBAGENT, description, schema: schemaOf(subagentInput) });
  }
  if (resultSchema) {
    const { $schema: _dialect, ...schema } = resultSchema;
    specs.push({
      name: FINISH,
      description: "Hand in your result, which ends the run. Call it last, on its own.",
      schema,
    });
  }
  return specs;
}

const failure = (reason: string): ToolResult => ({ output: `Error: ${clip(reason, MOST_CHARACTERS)}`, failed: true });

/** All of a run that one call of a workspace tool needs. */
type Caller = Pick<Run, "workspace" | "decide" | "signal" | "record">;

const finish = (run: Caller, { number, call: { id, name } }: OpenCall, { output, failed, seen }: ToolResult) =>
  run.record({ kind: "tool_finished", number, call: { id, name }, output: wellFormed(output), failed, seen });

async function checkResult({ resultSchema = {}, conversation }: Run, { call }: OpenCall): Promise<ToolResult> {
  if (conversation.open.at(-1)?.call !== call || conversation.open.some(({ result }) => result?.failed))
    return failure("Look at the results of your other calls first, then call it on its own.");
  const { Validator } = await import("@cfworker/json-schema");
  const { valid, errors } = new Validator(structuredClone(resultSchema), "2020-12", false).validate(call.input);
  const faults = errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`).join("\n");
  return valid ? succeeded("Accepted.") : failure(`The result is not valid. Correct it and call again.\n${faults}`);
}

/** A subagent that has to stop stops its parent too. The call stays open, and both continue from their journals. */
async function delegate(run: Run, open: OpenCall, task: string): Promise<AgentOutcome | ToolResult> {
  const { number, call, delegatedTo } = open;
  const journals = run.subagents?.journals;
  const journal = await (delegatedTo ? journals?.open(delegatedTo) : journals?.create(task, run.journal.id));
  if (!journal) return failure(CUT_SHORT);
  if (!delegatedTo) {
    await run.record({ kind: "delegated", number, journal: journal.id });
    await run.record({ kind: "tool_started", number, call });
  }
  const outcome = await run.delegate(task, journal);
  if (outcome.kind === "finished") return succeeded(clip(outcome.text, MOST_CHARACTERS) || "[It gave no answer.]");
  return outcome.kind === "failed" ? failure(outcome.problem.message) : outcome;
}

/** What to do about a call: answer it, stop the run, or start it. */
type Step<Stop = AgentOutcome> = ToolResult | Stop | { start(): Promise<ToolResult> };

const unknownTool = (name: string, names: string[]) =>
  failure(`There is no tool ${name}. ${suggest(name, names, `Use one of: ${names.join(", ")}.`)}`);

async function admit(run: Caller, { number, call }: OpenCall, tool: Tool): Promise<Step<Asking>> {
  const prepared = await tool.prepare(run.workspace, call.input).catch((error: unknown) => failure(messageOf(error)));
  if ("failed" in prepared) return prepared;
  const verdict = await run.decide(call, prepared.description);
  if (verdict.answer === "deny") return failure(`Refused: ${verdict.reason}`);
  if (verdict.answer === "ask")
    return { kind: "waiting", call, description: prepared.description, reason: verdict.reason };
  run.signal.throwIfAborted();
  await run.record({ kind: "tool_started", number, call });
  return {
    start: () =>
      prepared
        .run({ signal: run.signal, beforeEdit: (edit) => run.record({ kind: "edit", ...edit }) })
        .catch((error: unknown) => {
          run.signal.throwIfAborted();
          return failure(messageOf(error));
        }),
  };
}

/** A call of a tool that this run was not given never starts. It is put to `decide` so that its refusal is on record. */
async function reportWithheld(run: Run, { call }: OpenCall): Promise<void> {
  const withheld = workspaceTools.find(({ name }) => name === call.name);
  const prepared = await withheld?.prepare(run.workspace, call.input).catch(() => undefined);
  if (prepared) await run.decide(call, prepared.description);
}

async function stepFor(run: Run, open: OpenCall, tool: Tool | undefined): Promise<Step> {
  const { name, input } = open.call;
  if (open.started && !open.delegatedTo) return failure(CUT_SHORT);
  if (typeof input === "string") return failure("That was not valid JSON, or was cut off. Send the call again.");
  if (tool) return run.budget.refuses("call") ?? admit(run, open, tool);

  const names = toolSpecs(run).map((spec) => spec.name);
  if (!names.includes(name)) {
    await reportWithheld(run, open);
    return unknownTool(name, names);
  }
  if (name === FINISH) return checkResult(run, open);
  const parsed = subagentInput.safeParse(input);
  if (!parsed.success) return failure("Give the subagent a task, and nothing else.");
  return (!open.delegatedTo && run.budget.refuses("call")) || delegate(run, open, parsed.data.task);
}

/** One call of a workspace tool, from a model that runs elsewhere. */
export async function settleCall(caller: Caller, open: OpenCall): Promise<ToolResult | Asking> {
  const names = workspaceTools.map(({ name }) => name);
  const tool = workspaceTools.find(({ name }) => name === open.call.name);
  const step = tool ? await admit(caller, open, tool) : unknownTool(open.call.name, names);
  if ("kind" in step) return step;
  const result = "start" in step ? await step.start() : step;
  await finish(caller, open, result);
  return result;
}

/** Finishes the last reply's calls in order, letting neighbours that only read overlap. Says if the run must stop. */
export async function settleCalls(run: Run): Promise<AgentOutcome | undefined> {
  const reading: Promise<void>[] = [];
  try {
    for (const open of run.conversation.open.filter(({ result }) => !result)) {
      const tool = run.tools.find(({ name }) => name === open.call.name);
      const overlaps = tool !== undefined && onlyReads(tool);
      if (!overlaps || reading.length === MOST_AT_ONCE) await inParallel(reading.splice(0), (work) => work);
      run.signal.throwIfAborted();
      const step = await stepFor(run, open, tool);
      if ("kind" in step) return step;
      const work = "start" in step ? step.start().then((result) => finish(run, open, result)) : finish(run, open, step);
      // Its failure is reported where it is awaited, which may be later than Node expects.
      work.catch(() => {});
      reading.push(work);
      if (!overlaps) await work;
    }
    return undefined;
  } finally {
    await inParallel(reading, (work) => work);
  }
}
