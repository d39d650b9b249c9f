import type { LanguageModelV3FunctionTool, LanguageModelV3Message } from "@ai-sdk/provider";
import type { Message, ModelRequest, Reply } from "../../core/ports/model.js";
import type { ToolSpec } from "../../core/ports/tools.js";
import type { Endpoint } from "./wires.js";

export type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

/** Providers reject a history in which a call's arguments are not an object. */
export const asArguments = (input: unknown): unknown => (input instanceof Object && !Array.isArray(input) ? input : {});

function partsOf({ text, calls, native }: Reply, model: string): AssistantPart[] {
  if (native?.model === model) return native.parts as AssistantPart[];
  const parts = calls.map(({ id, name, input }): AssistantPart => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: asArguments(input),
  }));
  return text.trim() ? [{ type: "text", text }, ...parts] : parts;
}

function convert(message: Message, model: string): LanguageModelV3Message {
  if (message.role === "user") return { role: "user", content: [{ type: "text", text: message.text }] };
  if (message.role === "assistant") return { role: "assistant", content: partsOf(message, model) };
  const { call, failed, output } = message;
  const result = { type: failed ? "error-text" : "text", value: output } as const;
  return { role: "tool", content: [{ type: "tool-result", toolCallId: call.id, toolName: call.name, output: result }] };
}

export function toPrompt({ system, messages }: ModelRequest, model: string): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = system ? [{ role: "system", content: system }] : [];
  for (const message of messages.map((each) => convert(each, model))) {
    const last = prompt.at(-1);
    // Gemini wants the results of one reply's calls in one message.
    if (message.role === "tool" && last?.role === "tool") last.content.push(...message.content);
    else if (message.content.length > 0) prompt.push(message);
  }
  // Anthropic caches up to each mark: the instructions, all that the last request sent, and all of this one.
  const lastSent = prompt.findLastIndex(({ role }) => role === "assistant") - 1;
  for (const marked of [prompt[0], prompt[lastSent], prompt.at(-1)])
    if (marked) marked.providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  return prompt;
}

export const toTool = ({ name, description, schema }: ToolSpec, { wire }: Endpoint): LanguageModelV3FunctionTool => ({
  type: "function",
  name,
  description,
  inputSchema: schema,
  // OpenAI's default would make every optional argument required.
  ...(wire === "openai" && { strict: false }),
});
