import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";

/** The model calls one of the agent's tools. */
export const callTool = (name, input) => ({ content: [{ type: "tool_use", name, input }] });

export const bash = (command) => callTool("Bash", { command });

/** The model answers in prose, which ends its turn. */
export const say = (text) => ({ content: [{ type: "text", text }] });

/** The model hands in its structured result, which ends the run. */
export const finish = (result) => callTool("StructuredOutput", result);

export const httpError = (status, type, message, headers = {}) => ({ status, headers, error: { type, message } });

/** The same reply, billed for other token counts than the usual 1,000 in and 100 out. */
export const using = (usage, reply) => ({ ...reply, usage });

function* eventsOf({ content, usage }, model, number) {
  const { output_tokens, ...input } = { input_tokens: 1000, output_tokens: 100, ...usage };
  const message = { id: `msg_${number}`, type: "message", role: "assistant", model, content: [] };
  // As in the real API, the count of output tokens is not known until the end.
  yield { type: "message_start", message: { ...message, usage: { ...input, output_tokens: 1 } } };
  for (const [index, block] of content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [
            { id: `toolu_${number}_${index}`, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
          ];
    yield { type: "content_block_start", index, content_block: { ...block, ...empty } };
    yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  const stop_reason = content.some((block) => block.type === "tool_use") ? "tool_use" : "end_turn";
  yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens } };
  yield { type: "message_stop" };
}

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

const textOf = (blocks) => blocks.flatMap((block) => block.text ?? []).join("\n");

function describeRequest(headers, body) {
  const blocks = body.messages.flatMap((message) => blocksOf(message.content));
  return {
    headers,
    body,
    tools: (body.tools ?? []).map((tool) => tool.name),
    /** All the prose of the conversation so far, prompts included. */
    text: textOf(blocks),
    /** What each tool call so far has answered. */
    toolResults: blocks
      .filter((block) => block.type === "tool_result")
      .map((block) => ({ text: textOf(blocksOf(block.content)), isError: Boolean(block.is_error) })),
  };
}

/**
 * A model on loopback that speaks the Anthropic Messages API and gives the script's replies in order, across any number
 * of conversations. Nested lists are flattened, so a script can be grouped by phase. A reply may be a function of the
 * request, and may be async. An unscripted call or an unused reply fails the test.
 *
 *     const model = await startModel([
 *       [finish({ plan: "Fix the sum." })],
 *       [bash("echo fixed > sum.txt"), finish({ summary: "Fixed." })],
 *     ]);
 *     expect(model.requests[1].text).toContain("Fix the sum.");
 */
export async function startModel(script = []) {
  const replies = script.flat(Infinity);
  const requests = [];
  const mistakes = [];

  async function replyTo(incoming) {
    if (incoming.method !== "POST" || !/^\/v1\/messages(\?|$)/.test(incoming.url)) {
      return httpError(404, "not_found_error", "The scripted model has only POST /v1/messages.");
    }
    const request = describeRequest(incoming.headers, await json(incoming));
    requests.push(request);
    const reply = replies.shift();
    if (!reply)
      throw new Error(`Call ${requests.length} is unscripted. Last tool result: ${request.toolResults.at(-1)?.text}`);
    const chosen = typeof reply === "function" ? await reply(request) : reply;
    return { ...chosen, events: chosen.content && [...eventsOf(chosen, request.body.model, requests.length)] };
  }

  const server = createServer((incoming, response) => {
    void replyTo(incoming)
      .catch((error) => {
        mistakes.push(error.message);
        return httpError(500, "api_error", "The test's script has no reply to this.");
      })
      .then(({ events, status, headers, error }) => {
        if (events) {
          response.writeHead(200, { "content-type": "text/event-stream" });
          response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
        } else {
          response.writeHead(status, { "content-type": "application/json", ...headers });
          response.end(JSON.stringify({ type: "error", error }));
        }
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    expect({ mistakes, unusedReplies: replies }).toEqual({ mistakes: [], unusedReplies: [] });
  });

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Adds replies to the end of the script. */
    reply: (...more) => void replies.push(...more.flat(Infinity)),
  };
}
