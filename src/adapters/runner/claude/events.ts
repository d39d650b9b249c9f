import { isAbsolute, relative } from "node:path";
import * as z from "zod";
import { jsonOrText } from "../../../core/json.js";
import type { RunEvent } from "../../../core/ports/runner.js";
import { clip, oneLine } from "../../../core/text.js";
import { createMeter, modelTotals, tokenCounts } from "./meter.js";

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).default([]),
  structured_output: z.unknown().optional(),
  api_error_status: z.number().nullish(),
  startup_failure_reason: z.string().optional(),
  total_cost_usd: z.number(),
  model_usage_since_last_result: modelTotals.optional(),
});

/** The few events of `--output-format stream-json` that matter here. Any other line is passed over. */
const claudeEvent = z.discriminatedUnion("type", [
  result,
  z.object({
    type: z.literal("assistant"),
    error: z.string().optional(),
    message: z.object({ content: z.array(block) }),
  }),
  z.object({
    type: z.literal("stream_event"),
    event: z.discriminatedUnion("type", [
      z.object({ type: z.literal("message_start"), message: z.object({ model: z.string(), usage: tokenCounts }) }),
      z.object({ type: z.literal("message_delta"), usage: tokenCounts }),
    ]),
  }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
]);

/** What a run has said about how it ended. */
export interface Ending {
  result?: z.infer<typeof result>;
  /** The kind of error, when the model's latest reply was one. */
  apiError?: string | undefined;
  /** In epoch milliseconds, while a usage limit is refusing requests. */
  resetsAt?: number | undefined;
}

function describeBlock({ type, text, name, input = {} }: z.infer<typeof block>, cwd: string): RunEvent | undefined {
  if (type === "text" && text?.trim()) return { kind: "text", text };
  if (type !== "tool_use" || name === "StructuredOutput") return undefined;
  const subject = [input.file_path, input.command, input.pattern].find((value) => typeof value === "string") ?? "";
  const isInside = subject === input.file_path && isAbsolute(subject) && subject.startsWith(`${cwd}/`);
  return { kind: "tool", text: clip(oneLine(`${name} ${isInside ? relative(cwd, subject) : subject}`), 120) };
}

/** Turns Claude Code's output into run events. `earlierCostUsd` is what the conversation cost before this run. */
export function createEventReader(cwd: string, earlierCostUsd: number, emit: (event: RunEvent) => void) {
  const ending: Ending = {};
  const meter = createMeter();

  function read(line: string): void {
    const event = claudeEvent.safeParse(jsonOrText(line)).data;
    switch (event?.type) {
      case "assistant":
        ending.apiError = event.error;
        if (event.error) return;
        for (const described of event.message.content.map((each) => describeBlock(each, cwd))) {
          if (described) emit(described);
        }
        return;
      case "stream_event":
        if (event.event.type === "message_start")
          meter.startReply(event.event.message.model, event.event.message.usage);
        else meter.updateReply(event.event.usage);
        return emit({ kind: "usage", usage: meter.estimate() });
      case "rate_limit_event": {
        const { status, resetsAt } = event.rate_limit_info;
        ending.resetsAt = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
        return;
      }
      case "result": {
        ending.result = event;
        const usage = meter.settle(event.model_usage_since_last_result, event.total_cost_usd - earlierCostUsd);
        return emit({ kind: "usage", usage });
      }
      case undefined:
    }
  }

  return { read, ending };
}
