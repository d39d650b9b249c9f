import type { AgentOutcome } from "../core/ports/agent.js";
import { isDeeperThan, MAX_NESTING } from "../core/nesting.js";
import type { ModelRequest, Reply } from "../core/ports/model.js";
import type { Usage } from "../core/ports/runner.js";
import { failedOutcome } from "../core/problems.js";
import { FINISH, settleCalls, toolSpecs } from "./calls.js";
import { isCrowded, planCompaction, SUMMARY_INSTRUCTIONS } from "./compaction.js";
import { apply, rebuild, wellFormed } from "./conversation.js";
import { instructionsFor } from "./instructions.js";
import type { Entry, Journal } from "../core/journal.js";
import type { AgentOptions, Run } from "./run.js";

const tooLong = ({ model }: Run) =>
  failedOutcome(
    "context_too_long",
    `The task does not fit in the context of ${model.name}.`,
    "Shorten it, or choose a larger model.",
  );

function openRun(options: AgentOptions): Run {
  const { journal, budget, subagents } = options;
  const conversation = rebuild(journal.entries);
  for (const entry of journal.entries)
    if (entry.kind === "tool_finished" && entry.seen) options.workspace.seen.set(...entry.seen);
  // One queue keeps parallel calls' entries apart. Once storing has failed, nothing more is done.
  let stored = Promise.resolve();
  const record = (entry: Entry) =>
    (stored = stored.then(async () => {
      await journal.append(entry);
      apply(conversation, entry);
      budget.count(entry);
      options.onEvent?.(entry, journal.id);
    }));

  const delegate = (task: string, child: Journal) =>
    runAgent({
      ...options,
      task: child.entries.some(({ kind }) => kind === "task") ? undefined : task,
      resultSchema: undefined,
      subagents: subagents && { ...subagents, depth: subagents.depth - 1 },
      journal: {
        id: child.id,
        entries: child.entries,
        async append(entry) {
          if (entry.kind === "edit") await journal.append(entry);
          await child.append(entry);
        },
      },
    });
  return { ...options, conversation, record, delegate };
}

/** Arguments that are nested too deeply to be saved go back to the model as a broken call. */
function keepable(reply: Reply): Reply {
  const isTooDeep = ({ input }: Reply["calls"][number]) => isDeeperThan(MAX_NESTING, input);
  if (!reply.calls.some(isTooDeep)) return reply;
  return { text: reply.text, calls: reply.calls.map((call) => (isTooDeep(call) ? { ...call, input: "…" } : call)) };
}

async function ask(run: Run, request: Pick<ModelRequest, "system" | "messages" | "tools" | "onText">) {
  const { task = "", turn } = run.conversation;
  async function waste(usage: Usage) {
    if (usage.inputTokens + usage.cacheReadTokens > 0) await run.record({ kind: "wasted", usage });
  }
  run.signal.throwIfAborted();
  const outcome = await run.model.reply({
    ...request,
    position: { conversation: run.journal.id, task, turn },
    signal: run.signal,
    onRetry: (reason, waitMs) => run.onEvent?.({ kind: "retry", reason, waitMs }, run.journal.id),
    onAbort: waste,
  });
  if (outcome.kind === "reply") return { ...outcome, reply: keepable(outcome.reply) };
  const { usage, ...rest } = outcome;
  await waste(usage);
  return rest;
}

async function compact(run: Run): Promise<AgentOutcome | undefined> {
  const plan = planCompaction(run.conversation, run.model.contextTokens);
  if (!plan) return tooLong(run);
  const outcome = await ask(run, {
    system: SUMMARY_INSTRUCTIONS,
    messages: [{ role: "user", text: plan.record }],
    tools: [],
  });
  if (outcome.kind !== "reply") return outcome.kind === "too_long" ? tooLong(run) : outcome;
  await run.record({
    kind: "compaction",
    text: wellFormed(plan.replacement(outcome.reply.text)),
    usage: outcome.usage,
  });
  return undefined;
}

/** Gets the model's next reply, or makes room for it. */
async function advance(run: Run, tools: ModelRequest["tools"]): Promise<AgentOutcome | undefined> {
  const { system = "", messages } = run.conversation;
  if (isCrowded(run.conversation, run.model.contextTokens)) return compact(run);
  const onText = (delta: string) => run.onEvent?.({ kind: "text", delta }, run.journal.id);
  const outcome = await ask(run, { system, messages, tools, onText });
  if (outcome.kind !== "reply") return outcome.kind === "too_long" ? compact(run) : outcome;
  await run.record({ kind: "reply", reply: outcome.reply, usage: outcome.usage });
  return undefined;
}

/** The outcome, if the model has ended the latest task, or a reminder, if it only stopped. It gets one of those. */
function endingOf({ conversation: { messages, reminded }, resultSchema }: Run): AgentOutcome | string | undefined {
  const last = messages.at(-1);
  if (last?.role === "tool" && last.call.name === FINISH && !last.failed)
    return { kind: "finished", text: "", result: last.call.input };
  if (last?.role !== "assistant" || last.calls.length > 0) return undefined;
  if (!reminded && last.truncated) return "Your reply was cut off at the length limit. Go on, in smaller steps.";
  if (!reminded && resultSchema) return `When you are done, hand in your result by calling ${FINISH}.`;
  if (!reminded && !last.text.trim()) return "Your reply was empty. Go on, or give your answer.";
  if (last.truncated || (!resultSchema && !last.text.trim()))
    return failedOutcome(
      "agent_failed",
      "The model twice gave no complete answer.",
      "Split the task, or choose another model.",
    );
  return { kind: "finished", text: last.text, result: undefined };
}

/**
 * Runs the agent from wherever its journal ends. No call that has started is ever started again. Rejects when aborted,
 * or when one of the caller's own functions does.
 */
export async function runAgent(options: AgentOptions): Promise<AgentOutcome> {
  const run = openRun(options);
  const { conversation, task } = run;
  const tools = toolSpecs(run);
  if (!task && !conversation.task) return failedOutcome("no_task", "The run has no task.", "Start a new run.");
  if (conversation.system === undefined)
    await run.record({ kind: "instructions", text: run.instructions ?? instructionsFor(run.workspace) });

  // The same task again, while that one is unfinished, only means to continue it.
  const earlier = endingOf(run);
  const isNew = task !== conversation.task || typeof earlier === "object";
  if (!task && typeof earlier === "object" && earlier.kind === "failed")
    await run.record({ kind: "reminder", text: "You gave no complete answer. Go on, in smaller steps." });
  let stop = await settleCalls(run);
  if (!stop && task && isNew) await run.record({ kind: "task", text: task, memories: [] });

  while (!stop) {
    const ending = endingOf(run);
    if (typeof ending === "string") await run.record({ kind: "reminder", text: ending });
    else stop = ending ?? run.budget.refuses("request") ?? (await advance(run, tools)) ?? (await settleCalls(run));
  }
  return stop;
}
