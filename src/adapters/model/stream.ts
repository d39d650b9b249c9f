import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { jsonOrText } from "../../core/json.js";
import type { Reply } from "../../core/ports/model.js";
import type { ToolCall } from "../../core/ports/tools.js";
import { asArguments, type AssistantPart } from "./prompt.js";

type Prose = Extract<AssistantPart, { type: "text" | "reasoning" }>;
type Piece = { id: string; delta?: string; providerMetadata?: SharedV3ProviderMetadata };

/** Gathers one reply from its stream. What it has gathered can be read even if the stream breaks. */
export function createGatherer(model: string, onText: ((delta: string) => void) | undefined) {
  const parts: AssistantPart[] = [];
  const calls: ToolCall[] = [];
  const open = new Map<string, Prose>();
  let finish: Extract<LanguageModelV3StreamPart, { type: "finish" }> | undefined;

  function addProse(type: Prose["type"], { id, delta = "", providerMetadata }: Piece) {
    const prose: Prose = open.get(type + id) ?? { type, text: "" };
    if (!open.has(type + id)) parts.push(prose);
    open.set(type + id, prose);
    prose.text += delta;
    if (providerMetadata) prose.providerOptions = providerMetadata;
    if (delta && type === "text") onText?.(delta);
  }

  return {
    add(part: LanguageModelV3StreamPart): void {
      switch (part.type) {
        case "text-start":
        case "text-delta":
        case "text-end":
          addProse("text", part);
          break;
        case "reasoning-start":
        case "reasoning-delta":
        case "reasoning-end":
          addProse("reasoning", part);
          break;
        case "tool-call": {
          const { toolCallId, toolName, providerMetadata: providerOptions } = part;
          const input = part.input ? jsonOrText(part.input) : {};
          calls.push({ id: toolCallId, name: toolName, input });
          parts.push({ type: "tool-call", toolCallId, toolName, input: asArguments(input), providerOptions });
          break;
        }
        case "finish":
          finish = part;
          break;
        case "error":
          throw part.error;
        default:
      }
    },

    finish: () => finish,

    reply(): Reply {
      const kept = parts.filter((part) => part.type !== "text" || part.text.trim());
      const carriesMore = kept.some((part) => part.type === "reasoning" || part.providerOptions);
      return {
        text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join(""),
        calls,
        ...(finish?.finishReason.unified === "length" && { truncated: true }),
        ...(carriesMore && { native: { model, parts: kept } }),
      };
    },
  };
}
