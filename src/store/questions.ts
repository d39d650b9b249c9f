import { ticketName } from "../core/machines/ticket.js";
import { badUsage, refused } from "../core/problems.js";
import type { Question } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { cancelTasks, wakeChores, wakeTasks } from "./tasks.js";

/** A ticket's questions that are pending or answered, oldest first. */
export const listQuestions = ({ db }: Reader, ticket: number): Promise<Question[]> =>
  db
    .selectFrom("questions")
    .selectAll()
    .where("ticket_id", "=", ticket)
    .where("state", "!=", "withdrawn")
    .orderBy("id")
    .execute();

async function readQuestion({ db }: Reader, id: number): Promise<Question> {
  const question = await db.selectFrom("questions").selectAll().where("id", "=", id).executeTakeFirst();
  if (question) return question;
  throw badUsage("unknown_question", `There is no question ${id}.`, "t3 questions list");
}

/** A ticket asks once for each key: a later call returns the same question, with its answer if it has one. */
export async function askQuestion(
  tx: Transaction,
  ticket: number | null,
  key: string,
  question: string,
  overlay?: string,
): Promise<Question> {
  const earlier = ticket && (await listQuestions(tx, ticket)).find((asked) => asked.key === key);
  if (earlier) return earlier;
  const row = { ticket_id: ticket, overlay, key, question, state: "pending", created_at: tx.now } as const;
  const asked = await tx.db.insertInto("questions").values(row).returningAll().executeTakeFirstOrThrow();
  await tx.log({
    kind: "question.asked",
    ticket,
    message: `Question ${asked.id}: ${question}`,
    data: { id: asked.id },
  });
  return asked;
}

export const runKey = (run: number): string => `run ${run}`;

/** Otherwise it is one of t3's own, at a gate. */
export const isAgents = ({ key }: Question): boolean => key.startsWith("run ");

/** Stores all that a run asked, each to be answered by itself, and gives the first. */
export async function askForRun(
  tx: Transaction,
  ticket: number,
  run: number,
  first: string,
  others: readonly string[],
) {
  const asked = await askQuestion(tx, ticket, runKey(run), first);
  for (const [index, question] of others.entries())
    await askQuestion(tx, ticket, `${runKey(run)}, ${index + 2}`, question);
  return asked;
}

export async function answerQuestion(tx: Transaction, id: number, answer: string): Promise<Question> {
  const question = await readQuestion(tx, id);
  if (question.state !== "pending") {
    const next = question.ticket_id
      ? `t3 deliver ${ticketName(question.ticket_id)} --feedback TEXT tells the agent more.`
      : "Say more in the conversation that asked it.";
    throw refused("question_not_pending", `Question ${id} is already ${question.state}.`, next);
  }
  await tx.db.updateTable("questions").set({ answer, state: "answered" }).where("id", "=", id).execute();
  await tx.log({
    kind: "question.answered",
    ticket: question.ticket_id,
    message: `Answer ${id}: ${answer}`,
    data: { id },
  });
  if (question.ticket_id) await wakeTasks(tx, question.ticket_id);
  await wakeChores(tx, "question", id);
  return { ...question, answer, state: "answered" };
}

/** Withdraws a ticket's pending questions, or the one given, so that it can be asked afresh. */
export async function withdrawQuestions(tx: Transaction, ticket: number, id?: number): Promise<void> {
  await tx.db
    .updateTable("questions")
    .set({ state: "withdrawn" })
    .where((eb) => eb.and(id === undefined ? { ticket_id: ticket, state: "pending" } : { id }))
    .execute();
}

/** An agent can go on without an answer. A gate cannot, so its ticket stops. */
export async function dismissQuestion(tx: Transaction, id: number): Promise<Question> {
  const question = await readQuestion(tx, id);
  if (question.state !== "pending" || !question.ticket_id || isAgents(question)) {
    return answerQuestion(tx, id, "The user chose not to answer. Use your own judgement, and say what you assumed.");
  }
  await withdrawQuestions(tx, question.ticket_id, id);
  await cancelTasks(tx, question.ticket_id);
  await tx.log({
    kind: "question.dismissed",
    ticket: question.ticket_id,
    message: `Question ${id} was dismissed`,
    data: { id },
  });
  return { ...question, state: "withdrawn" };
}
