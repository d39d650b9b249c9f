import * as z from "zod";
import type { Message, Model, ModelRequest, Reply } from "../../core/ports/model.js";

const PROTOCOL = `Answer with exactly one JSON object and nothing else. To call a tool:
{"type":"tool","tool_name":"NAME","arguments":{},"call_id":"a new id"}
When you are done:
{"type":"final","content":"your answer"}
The tools:`;

const decision = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("tool"),
    tool_name: z.string(),
    arguments: z.unknown().default({}),
    call_id: z.string().optional(),
  }),
  z.object({ type: z.literal("final"), content: z.string() }),
]);

function asProse(message: Message): Message {
  if (message.role === "user") return message;
  if (message.role === "tool")
    return { role: "user", text: `Call ${message.call.id} ${message.failed ? "failed" : "gave"}:\n${message.output}` };
  const decisions = message.calls.map(({ id, name, input }) =>
    typeof input === "string"
      ? input
      : JSON.stringify({ type: "tool", tool_name: name, arguments: input, call_id: id }),
  );
  const text = decisions.join("\n") || JSON.stringify({ type: "final", content: message.text });
  return { role: "assistant", text, calls: [] };
}

/** Models wrap the object in prose or a code fence. Plain prose is taken as the final answer. */
function readDecision({ text, truncated }: Reply, id: string): Reply {
  try {
    const read = decision.parse(JSON.parse(text.slice(text.search(/\{\s*"/), text.lastIndexOf("}") + 1)));
    if (read.type === "final") return { text: read.content, calls: [] };
    return { text: "", calls: [{ id: read.call_id ?? id, name: read.tool_name, input: read.arguments }] };
  } catch {
    // As a call whose input is raw text, a broken decision is sent back to the model like any broken call.
    if (/"(tool_name|type)"\s*:/.test(text)) return { text: "", calls: [{ id, name: "decision", input: text }] };
    return { text, calls: [], truncated };
  }
}

/** A decision that is only quoted, among other words, is part of an answer. */
function isOnlyADecision({ text, calls }: Reply): boolean {
  try {
    return calls.length === 0 && decision.safeParse(JSON.parse(text.trim().replace(/^```(json)?|```$/g, ""))).success;
  } catch {
    return false;
  }
}

/**
 * Asks for JSON decisions in place of native tool calls: from the start, or once the server says that it has none, or
 * the model answers with one unasked.
 */
export function withJsonDecisions(model: Model, fromTheStart: boolean): Model {
  let needed = fromTheStart;
  const idFor = ({ position }: Pick<ModelRequest, "position">) => `call-${position.turn + 1}`;

  async function decide({ system, tools, messages, ...request }: ModelRequest) {
    const outcome = await model.reply({
      ...request,
      system: [system, PROTOCOL, ...tools.map((tool) => JSON.stringify(tool))].join("\n"),
      messages: messages.map(asProse),
      tools: [],
      onText: undefined,
    });
    if (outcome.kind !== "reply") return outcome;
    const reply = readDecision(outcome.reply, idFor(request));
    if (reply.text) request.onText?.(reply.text);
    return { ...outcome, reply };
  }

  return {
    ...model,
    async reply(request) {
      if (needed && request.tools.length > 0) return decide(request);
      const outcome = await model.reply(request);
      if (outcome.kind === "reply" && request.tools.length > 0 && isOnlyADecision(outcome.reply)) {
        needed = true;
        return { ...outcome, reply: readDecision(outcome.reply, idFor(request)) };
      }
      if (outcome.kind !== "failed" || outcome.problem.code !== "no_native_tools") return outcome;
      needed = true;
      return decide(request);
    },
  };
}
