// Codex prints its usage only when it finishes, as a total of the whole conversation, and a limit's end only as prose.
// The log that it keeps of the conversation, its rollout, has both as they happen.
import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { jsonOrText } from "../../../core/json.js";
import type { Tokens } from "../../../core/models/prices.js";
import { addUsage, noUsage } from "../../../core/usage.js";

/** In dollars, for one reply. */
export type Price = (model: string, tokens: Tokens) => number;

const amount = z.number().nonnegative();

const reply = z.object({
  model: z.string(),
  /** The input count includes both kinds of cached token. */
  usage: z.object({
    input_tokens: amount,
    cached_input_tokens: amount,
    cache_write_input_tokens: amount.default(0),
    output_tokens: amount,
  }),
});

const limitWindow = z.object({ used_percent: z.number(), resets_at: z.number().nullish() }).nullish();
const limits = z.object({ rate_limits: z.object({ primary: limitWindow, secondary: limitWindow }) });

const entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("token_usage_record"), payload: reply }),
  z.object({ type: z.literal("event_msg"), payload: limits }),
]);

function findRollout(codexHome: string, conversation: string): string | undefined {
  const sessions = join(codexHome, "sessions");
  if (!statSync(sessions, { throwIfNoEntry: false })) return undefined;
  const names = readdirSync(sessions, { recursive: true, encoding: "utf8" });
  const name = names.find((each) => each.endsWith(`-${conversation}.jsonl`));
  return name && join(sessions, name);
}

function readFrom(file: string, position: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - position));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, position));
  } finally {
    closeSync(descriptor);
  }
}

/** Follows one run's part of a rollout. `resumed` is the conversation that it continues, whose past is not counted. */
export function createRolloutReader(codexHome: string, resumed: string | undefined, price: Price) {
  let file = resumed && findRollout(codexHome, resumed);
  let position = file ? statSync(file).size : 0;
  /** `resetsAt` is in epoch milliseconds, while a usage limit is refusing requests. */
  const seen = { usage: noUsage, replies: 0, resetsAt: undefined as number | undefined };

  function count({ model, usage }: z.infer<typeof reply>): void {
    const { cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite, output_tokens: output } = usage;
    const inputTokens = Math.max(0, usage.input_tokens - cacheRead);
    const costUsd = price(model, { input: Math.max(0, inputTokens - cacheWrite), output, cacheRead, cacheWrite });
    seen.usage = addUsage(seen.usage, {
      costUsd,
      inputTokens,
      cacheReadTokens: cacheRead,
      outputTokens: output,
      model,
    });
    seen.replies += 1;
  }

  function noteLimits({ rate_limits }: z.infer<typeof limits>): void {
    const ends = Object.values(rate_limits).map((each) => (each && each.used_percent >= 100 && each.resets_at) || 0);
    seen.resetsAt = Math.max(0, ...ends) * 1000 || undefined;
  }

  /** Reads the whole lines that have been added, and says whether they held a reply. */
  function catchUp(conversation: string): boolean {
    file ??= findRollout(codexHome, conversation);
    if (!file) return false;
    const added = readFrom(file, position);
    const length = added.lastIndexOf("\n") + 1;
    position += length;
    const before = seen.replies;
    for (const line of added.toString("utf8", 0, length).split("\n")) {
      const parsed = line ? entry.safeParse(jsonOrText(line)).data : undefined;
      if (parsed?.type === "token_usage_record") count(parsed.payload);
      else if (parsed) noteLimits(parsed.payload);
    }
    return seen.replies > before;
  }

  return { catchUp, seen };
}
