import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV3Usage } from "@ai-sdk/provider";
import { once } from "../../core/async.js";
import type { Tokens } from "../../core/models/prices.js";
import type { Model, ModelOutcome, ModelRequest, Reply } from "../../core/ports/model.js";
import type { Usage } from "../../core/ports/runner.js";
import { clip, oneLine } from "../../core/text.js";
import { addUsage, estimateTokens, noUsage } from "../../core/usage.js";
import { toPrompt, toTool } from "./prompt.js";
import { createGatherer } from "./stream.js";
import { diagnose, type Trouble } from "./trouble.js";
import { connect, type Endpoint, extrasFor } from "./wires.js";

const ATTEMPTS = 4;
const FIRST_WAIT_MS = 500;
/** A longer wait is handed to the caller, which can park the work instead of holding on to it. */
const LONGEST_WAIT_MS = 60_000;

/** A server that reports no usage must not make a run free. */
function tokensOf(reported: LanguageModelV3Usage | undefined, request: ModelRequest, reply: Reply): Tokens {
  const { total, cacheRead = 0, cacheWrite = 0 } = reported?.inputTokens ?? {};
  const { system, tools, messages } = request;
  return {
    input: total ? total - cacheRead - cacheWrite : estimateTokens(JSON.stringify([system, tools, messages])),
    output: reported?.outputTokens.total ?? estimateTokens(JSON.stringify([reply.text, reply.calls])),
    cacheRead,
    cacheWrite,
  };
}

/** A model behind an HTTP API, with native tool calls. */
export function createHostedModel(endpoint: Endpoint, contextTokens: number, price: (tokens: Tokens) => number): Model {
  const name = `${endpoint.provider}/${endpoint.model}`;
  const connection = once(() => connect(endpoint));

  const usageOf = (tokens: Tokens): Usage => ({
    costUsd: price(tokens),
    inputTokens: tokens.input + (tokens.cacheWrite ?? 0),
    cacheReadTokens: tokens.cacheRead ?? 0,
    outputTokens: tokens.output,
    model: endpoint.model,
  });

  function refusal({ text }: Reply): Trouble {
    const message = `${name} refused the request${text ? `: ${clip(oneLine(text), 500)}` : "."}`;
    const problem = { code: "model_refused", message, next: "Reword the task, or choose another model." };
    return { outcome: { kind: "failed", problem }, reason: message, passing: false };
  }

  async function attempt(request: ModelRequest): Promise<({ reply: Reply } | Trouble) & { usage: Usage }> {
    const gathered = createGatherer(name, (delta) => request.onText?.(delta));
    const used = () => usageOf(tokensOf(gathered.finish()?.usage, request, gathered.reply()));
    let billed = false;
    try {
      const { stream } = await (
        await connection()
      ).doStream({
        prompt: toPrompt(request, name),
        tools: request.tools.map((tool) => toTool(tool, endpoint)),
        abortSignal: request.signal,
        ...extrasFor(endpoint, request.position.conversation),
      });
      billed = true;
      for await (const part of stream) gathered.add(part);
      const { unified = "other", raw } = gathered.finish()?.finishReason ?? {};
      // A connection that closes cleanly halfway looks like a reply that gives no reason for ending.
      if (unified === "error" || (unified === "other" && !raw)) throw new Error(raw ?? "the reply was cut short");
      const reply = gathered.reply();
      return { ...(unified === "content-filter" ? refusal(reply) : { reply }), usage: used() };
    } catch (error) {
      return { ...diagnose(error, endpoint), usage: billed ? used() : noUsage };
    }
  }

  return {
    name,
    payer: endpoint.payer,
    contextTokens,

    async reply(request): Promise<ModelOutcome> {
      let usage = noUsage;
      async function stopIfAborted() {
        if (request.signal.aborted) await request.onAbort?.(usage);
        request.signal.throwIfAborted();
      }
      for (let tries = 1; ; tries++) {
        const result = await attempt(request);
        usage = addUsage(usage, result.usage);
        if ("reply" in result) return { kind: "reply", reply: result.reply, usage };
        await stopIfAborted();
        const waitMs = result.waitMs ?? FIRST_WAIT_MS * 3 ** (tries - 1);
        if (!result.passing || tries === ATTEMPTS || waitMs > LONGEST_WAIT_MS) return { ...result.outcome, usage };
        request.onRetry?.(result.reason, waitMs);
        await sleep(waitMs, undefined, { signal: request.signal }).catch(stopIfAborted);
      }
    },
  };
}
