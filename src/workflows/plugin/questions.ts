import { randomUUID } from "node:crypto";
import * as z from "zod";
import { conductOf } from "../../core/posture.js";
import type { Context } from "../../runtime/context.js";
import { currentPosture } from "../../runtime/posture.js";
import { readSettings } from "../../runtime/settings.js";
import { askQuestion } from "../../store/questions.js";
import type { Question } from "../../store/schema.js";
import type { Conversation } from "./conversation.js";

const option = z.object({ label: z.string(), description: z.string().optional() });
const asked = z.object({
  question: z.string(),
  options: z.array(option).default([]),
  multiSelect: z.boolean().optional(),
});
const toolInput = z.object({ questions: z.array(asked).min(1) });

/** It will be read far from the conversation, so it carries its choices. */
const wordingOf = ({ question, options, multiSelect }: z.output<typeof asked>) =>
  [
    multiSelect ? `${question} (Choose any.)` : question,
    ...options.map(({ label, description }) => `- ${label}${description ? `: ${description}` : ""}`),
  ].join("\n");

const unheard = ({ store }: Context, conversation: Conversation): Promise<Question[]> =>
  store.db
    .selectFrom("questions")
    .selectAll()
    .where("id", "in", [0, ...conversation.recall("asked").map(Number)])
    .where("state", "!=", "withdrawn")
    .orderBy("id")
    .execute();

export type Asking = { answers: Record<string, string> } | { deferred: string } | undefined;

/** What becomes of an AskUserQuestion call. Undefined when the user is there to be asked. */
export async function deferQuestions(
  context: Context,
  conversation: Conversation,
  overlay: string | undefined,
  input: unknown,
): Promise<Asking> {
  const { questions } = toolInput.parse(input);
  const earlier = await unheard(context, conversation);
  const stored = questions.map((one) => earlier.find(({ question }) => question === wordingOf(one)));
  if (stored.every((row) => row?.state === "answered")) {
    conversation.forget("asked", ...stored.map((row) => String(row?.id)));
    return { answers: Object.fromEntries(questions.map(({ question }, at) => [question, stored[at]?.answer ?? ""])) };
  }
  const { posture } = currentPosture(await readSettings(context, overlay), context.now());
  if (conductOf[posture].asksNow) return undefined;

  const ids = await context.store.write(async (tx) => {
    const rows = [];
    for (const [at, one] of questions.entries())
      rows.push(
        stored[at] ??
          (await askQuestion(tx, null, `conversation ${conversation.id} ${randomUUID()}`, wordingOf(one), overlay)),
      );
    return rows.map(({ id }) => String(id));
  });
  conversation.remember("asked", ...ids);
  return {
    deferred: `The user is away (the posture is ${posture}), so this is stored as question ${ids.join(" and ")}, for t3 questions answer. You will be told the answer. Do not guess it or ask again: go on with whatever does not depend on it, and say what is waiting.`,
  };
}

/** The answers that have come since the conversation last heard. Each is given once. */
export async function hearAnswers(context: Context, conversation: Conversation): Promise<string> {
  const answered = (await unheard(context, conversation)).filter(({ state }) => state === "answered");
  for (const { id } of answered) conversation.forget("asked", String(id));
  return answered
    .map(({ id, question, answer }) => `You asked (question ${id}): ${question}\nThe user answered: ${answer}`)
    .join("\n\n");
}
