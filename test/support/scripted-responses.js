import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";

const callTool = (name, input) => ({
  items: [{ type: "function_call", name, arguments: JSON.stringify(input) }],
});

/** Codex answers a call when the command ends, or else after the time that the model says it will wait. */
export const shell = (cmd, more) => callTool("exec_command", { cmd, yield_time_ms: 30_000, ...more });

/** The model calls Codex's tools from JavaScript, as its newer models do. */
export const code = (input) => ({ items: [{ type: "custom_tool_call", name: "exec", input }] });

export const say = (text) => ({
  items: [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }],
});

export const finish = (result) => say(JSON.stringify(result));

/** Answers every call from here on, because Codex tries again after some errors. */
export const httpError = (status, error, headers = {}) => ({ status, error, headers });

/** The same reply, billed for other token counts than the usual 1,000 in and 100 out. */
export const using = (usage, reply) => ({ ...reply, usage });

function* eventsOf({ items, usage }, number) {
  const id = `resp_${number}`;
  const counts = { input_tokens: 1000, output_tokens: 100, ...usage };
  yield { type: "response.created", response: { id } };
  for (const [index, item] of items.entries()) {
    yield { type: "response.output_item.done", item: { call_id: `call_${number}_${index}`, ...item } };
  }
  const total_tokens = counts.input_tokens + counts.output_tokens;
  yield { type: "response.completed", response: { id, usage: { ...counts, total_tokens } } };
}

const textOf = (content) => (typeof content === "string" ? content : content.map((part) => part.text ?? "").join("\n"));

const describeRequest = (headers, body) => ({
  headers,
  body,
  /** All the prose of the conversation so far, prompts included. */
  text: body.input.map((item) => textOf(item.content ?? "")).join("\n"),
  /** What each tool call so far has answered. */
  toolResults: body.input.flatMap((item) => (item.output ? textOf(item.output) : [])),
});

/**
 * A model on loopback that speaks OpenAI's Responses API and gives the script's replies in order. Nested lists are
 * flattened. A reply may be a function of the request, and may be async. An unscripted call or an unused reply fails
 * the test.
 */
export async function startResponsesModel(script = []) {
  const replies = script.flat(Infinity);
  const requests = [];
  const mistakes = [];
  let lastingError;

  async function replyTo(incoming) {
    if (incoming.method !== "POST" || incoming.url !== "/v1/responses") {
      return httpError(404, { message: "The scripted model has only POST /v1/responses." });
    }
    const request = describeRequest(incoming.headers, await json(incoming));
    requests.push(request);
    const next = lastingError ?? replies.shift();
    if (!next)
      throw new Error(`Call ${requests.length} is unscripted. Last tool result: ${request.toolResults.at(-1)}`);
    const reply = typeof next === "function" ? await next(request) : next;
    if (reply.error) lastingError = reply;
    return { ...reply, events: reply.items && [...eventsOf(reply, requests.length)] };
  }

  const server = createServer((incoming, response) => {
    void replyTo(incoming)
      .catch((error) => {
        mistakes.push(error.message);
        return httpError(400, { message: "The test's script has no reply to this." });
      })
      .then(({ events, status = 200, headers, error }) => {
        response.writeHead(status, { "content-type": events ? "text/event-stream" : "application/json", ...headers });
        const stream = events?.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
        response.end(stream ?? JSON.stringify({ error }));
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect({ mistakes, unusedReplies: replies }).toEqual({ mistakes: [], unusedReplies: [] });
  });

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Adds replies to the end of the script. */
    reply: (...more) => void replies.push(...more.flat(Infinity)),
  };
}
