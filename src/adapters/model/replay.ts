import { readFile } from "node:fs/promises";
import * as z from "zod";
import type { Model, Reply } from "../../core/ports/model.js";
import { badUsage, messageOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { metered, noUsage } from "../../core/usage.js";

const FORMAT = 'Write one of these on each line: {"task":"…"}, {"tool":"…","input":{…}} or {"say":"…"}.';

const call = z.object({ id: z.string(), name: z.string(), input: z.unknown() });
const reply = z.object({ text: z.string(), calls: z.array(call), truncated: z.boolean().optional() });

/** A line is an entry of a journal, or the short form that people write. Either gives a task, a reply or nothing. */
const line = z.union([
  z.object({ kind: z.literal("task"), text: z.string() }).transform(({ text }) => text),
  z.object({ kind: z.literal("reply"), reply }).transform((entry) => entry.reply),
  z.object({ kind: z.string().regex(/^(?!task$|reply$)/) }).transform(() => undefined),
  z.strictObject({ task: z.string() }).transform(({ task }) => task),
  z.strictObject({ say: z.string() }).transform(({ say }): Reply => ({ text: say, calls: [] })),
  z
    .strictObject({
      say: z.string().default(""),
      tool: z.string(),
      input: z.unknown().default({}),
      id: z.string().default(""),
    })
    .transform(({ say, tool, input, id }): Reply => ({ text: say, calls: [{ id, name: tool, input }] })),
]);

/**
 * Plays back replies, for nothing, while the tools really run. Each task in `lines` starts a script. A conversation
 * gets the script of its own task, or else the last whose words its task contains, or else the first. Nothing is
 * remembered between requests, so a replay can be resumed by another process.
 */
export function createReplayModel(lines: readonly unknown[]): Model {
  const scripts: { task: string; replies: Reply[] }[] = [];
  for (const each of lines) {
    const parsed = line.safeParse(each);
    if (!parsed.success) throw badUsage("bad_replay", `Cannot replay ${clip(JSON.stringify(each), 200)}.`, FORMAT);
    if (typeof parsed.data === "string") scripts.push({ task: parsed.data, replies: [] });
    else if (parsed.data && scripts.length === 0) scripts.push({ task: "", replies: [parsed.data] });
    else if (parsed.data) scripts.at(-1)?.replies.push(parsed.data);
  }
  const usage = { ...noUsage, model: "replay" };

  return {
    name: "replay",
    payer: metered("replay", "no account, since the replies are recorded"),
    contextTokens: Infinity,

    async reply(request) {
      const { task, turn } = request.position;
      const script =
        scripts.find((each) => each.task === task) ??
        scripts.findLast((each) => task.includes(each.task)) ??
        scripts[0];
      const next = script?.replies[turn];
      if (!next) {
        const message = `The recording has no reply ${turn + 1} to: ${clip(oneLine(task), 100)}`;
        return { kind: "failed", problem: { code: "replay_ended", message, next: "Add one, or use a model." }, usage };
      }
      if (next.text) request.onText?.(next.text);
      const calls = next.calls.map((each) => ({ ...each, id: each.id || `call-${turn + 1}` }));
      return { kind: "reply", reply: { ...next, calls }, usage };
    },
  };
}

export async function openReplayFile(path: string | undefined): Promise<Model> {
  if (!path) throw badUsage("model_needed", "replay needs a recording.", "Name a JSON Lines file with --model.");
  const bytes = await readFile(path).catch((error: unknown) => {
    throw badUsage("bad_replay", `Cannot read the recording: ${messageOf(error)}`, "Check the path.");
  });
  const parseLine = (text: string, index: number): unknown[] => {
    try {
      return text.trim() ? [JSON.parse(text)] : [];
    } catch {
      throw badUsage("bad_replay", `Line ${index + 1} of ${path} is not JSON.`, FORMAT);
    }
  };
  return createReplayModel(new TextDecoder().decode(bytes).split("\n").flatMap(parseLine));
}
