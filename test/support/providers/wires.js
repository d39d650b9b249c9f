// How each provider streams a reply of `{ text, calls, signature, ending }`, and how it words an error.
// `ending` is "done", "length" or "refusal". Every reply costs 1,000 tokens in, 400 of them cached, and 100 out.

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const argumentsOf = ({ input }) => (typeof input === "string" ? input : JSON.stringify(input));
const named = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
const unnamed = (event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;

const anthropic = {
  path: /^\/v1\/messages$/,
  keyOf: (headers) => headers["x-api-key"],
  error: (message) => ({ type: "error", error: { type: "api_error", message } }),
  frame: named,
  *events({ text, calls, signature, ending }) {
    const usage = { input_tokens: 600, cache_read_input_tokens: 400, output_tokens: 1 };
    yield { type: "message_start", message: { id: "msg_1", type: "message", role: "assistant", content: [], usage } };
    const blocks = [
      signature && [
        { type: "thinking", thinking: "" },
        [
          { type: "thinking_delta", thinking: "Hm." },
          { type: "signature_delta", signature },
        ],
      ],
      text && [{ type: "text", text: "" }, halves(text).map((half) => ({ type: "text_delta", text: half }))],
      ...calls.map((call) => [
        { type: "tool_use", id: call.id, name: call.name, input: {} },
        halves(argumentsOf(call)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ]),
    ];
    for (const [index, [content_block, deltas]] of blocks.filter(Boolean).entries()) {
      yield { type: "content_block_start", index, content_block };
      for (const delta of deltas) yield { type: "content_block_delta", index, delta };
      yield { type: "content_block_stop", index };
    }
    if (!ending) return;
    const stop_reason = { done: calls.length > 0 ? "tool_use" : "end_turn", length: "max_tokens", refusal: "refusal" }[
      ending
    ];
    yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 100 } };
    yield { type: "message_stop" };
  },
};

const openai = {
  path: /^\/v1\/responses$/,
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  error: (message) => ({ error: { message, type: "server_error", param: null, code: null } }),
  frame: named,
  *events({ text, calls, signature, ending }) {
    yield { type: "response.created", response: { id: "resp_1", created_at: 1, model: "gpt" } };
    const kind = ending === "refusal" ? "refusal" : "output_text";
    const items = [
      signature && [{ type: "reasoning", id: "rs_1", encrypted_content: signature }, []],
      text && [
        { type: "message", id: "msg_1" },
        halves(text).map((delta) => ({ type: `response.${kind}.delta`, delta })),
      ],
      ...calls.map((call) => [
        { type: "function_call", id: `fc_${call.id}`, call_id: call.id, name: call.name, arguments: argumentsOf(call) },
        halves(argumentsOf(call)).map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
      ]),
    ];
    for (const [output_index, [item, deltas]] of items.filter(Boolean).entries()) {
      yield { type: "response.output_item.added", output_index, item: { ...item, arguments: "" } };
      for (const delta of deltas) yield { ...delta, output_index, item_id: item.id };
      yield { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } };
    }
    const usage = { input_tokens: 1000, input_tokens_details: { cached_tokens: 400 }, output_tokens: 100 };
    if (ending === "length")
      yield { type: "response.incomplete", response: { usage, incomplete_details: { reason: "max_output_tokens" } } };
    else if (ending) yield { type: "response.completed", response: { usage } };
  },
};

const google = {
  path: /^\/v1\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/,
  keyOf: (headers) => headers["x-goog-api-key"],
  error: (message, code) => ({ error: { code, message, status: "UNKNOWN" } }),
  frame: unnamed,
  *events({ text, calls, signature, ending }) {
    const chunk = (parts, more) => ({ candidates: [{ content: { role: "model", parts }, ...more }] });
    if (text) for (const half of halves(text)) yield chunk([{ text: half }]);
    for (const { id, name, input } of calls)
      yield chunk([{ functionCall: { id, name, args: input }, thoughtSignature: signature }]);
    if (!ending) return;
    const finishReason = { done: "STOP", length: "MAX_TOKENS", refusal: "SAFETY" }[ending];
    const usageMetadata = { promptTokenCount: 1000, cachedContentTokenCount: 400, candidatesTokenCount: 100 };
    yield { ...chunk([{ text: "" }], { finishReason }), usageMetadata };
  },
};

const compatible = {
  path: /^\/v1\/chat\/completions$/,
  keyOf: openai.keyOf,
  error: (message, code) => ({ error: { message, code } }),
  frame: unnamed,
  *events({ text, calls, signature, ending, unmetered }) {
    const chunk = (delta, finish_reason = null) => ({ id: "chat_1", choices: [{ index: 0, delta, finish_reason }] });
    yield chunk({ role: "assistant", reasoning_content: signature });
    if (text) for (const content of halves(text)) yield chunk({ content });
    for (const [index, call] of calls.entries()) {
      yield chunk({
        tool_calls: [{ index, id: call.id, type: "function", function: { name: call.name, arguments: "" } }],
      });
      for (const half of halves(argumentsOf(call)))
        yield chunk({ tool_calls: [{ index, function: { arguments: half } }] });
    }
    if (!ending) return;
    yield chunk(
      {},
      { done: calls.length > 0 ? "tool_calls" : "stop", length: "length", refusal: "content_filter" }[ending],
    );
    const usage = { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 400 }, completion_tokens: 100 };
    if (!unmetered) yield { id: "chat_1", choices: [], usage };
    yield "[DONE]";
  },
};

export const wires = { anthropic, openai, google, compatible };
