import { authorize, isAside } from "../../core/permissions.js";
import type { SlackMessage } from "../../core/ports/slack.js";
import { asFailure, hasCode } from "../../core/problems.js";
import { clip } from "../../core/text.js";
import { DAY_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { decideApproval, readApproval } from "../../store/approvals.js";
import { answerQuestion } from "../../store/questions.js";
import type { Approval } from "../../store/schema.js";
import { listAsks, type SentMessage, updateAccount, updateSent } from "../../store/slack.js";
import { afterApproval, latestTask } from "../../store/tasks.js";
import { readTicket } from "../../store/tickets.js";
import { obey } from "./orders.js";
import { type Inbox, type Saying, tell } from "./tell.js";

/** At a tick every ten seconds this is 36 a minute, of the 50 that Slack allows. */
const THREADS_PER_TICK = 6;
/** A settled message is still watched for a while, so that a late 👍 is told that it did nothing. */
const WATCHED_MS = 3 * DAY_MS;

/** Only what the configured member did by hand is a person's word. Anybody else has an agent's rights. */
const counts = ({ account }: Inbox, { user, isFromApp }: Pick<SlackMessage, "user" | "isFromApp">) =>
  authorize(user === account.member && !isFromApp ? "person" : "agent", "decide").answer === "allow";

const asPerson = (context: Context): Context => ({ ...context, actor: "person", store: context.store.as("person") });

/** Acts on the user's message, and tells them what came of it, or what stood in the way. */
async function respond(inbox: Inbox, { ts, thread }: SlackMessage, act: (person: Context) => Promise<Saying | void>) {
  const saying = await act(asPerson(inbox.context)).catch((error: unknown) => {
    if (inbox.context.signal.aborted || hasCode(error, "task_lost")) throw error;
    const problems = asFailure(error).problems.map(({ message, next }) => `${message}\nNext: ${next}`);
    return { text: clip(problems.join("\n"), 3000) };
  });
  if (saying) await tell(inbox, `reply to ${ts}`, { ...saying, thread });
}

async function approve({ store }: Context, id: number): Promise<void> {
  await store.write(async (tx) => {
    if ((await readApproval(tx, id)).state === "pending") await decideApproval(tx, id, "approved");
  });
}

/** The denial comes first, so that it stands even if the feedback cannot be given. Feedback may also follow it later. */
async function deny(
  person: Context,
  { id, action, ticket_id, state }: Approval,
  feedback: string | undefined,
): Promise<Saying | void> {
  const [{ jobFor }, { denyApproval, giveFeedback }] = await Promise.all([
    import("../job.js"),
    import("../tickets/steer.js"),
  ]);
  if (state !== "denied") await denyApproval(person, id);
  if (!feedback || !ticket_id || isAside(action)) return undefined;
  const ticket = await readTicket(person.store, ticket_id);
  // After a crash, the same reply is heard again.
  const isGiven = state === "denied" && ticket.guidance.includes(feedback);
  if (!isGiven) await giveFeedback(await jobFor(person, ticket), feedback);
  return { text: "The agent has your feedback." };
}

const DENIAL = /^(?:no[.!]?$|\/?deny\b[\s:,.!]*([^]*))/i;

/** Words that are neither a yes nor a denial decide nothing: "looks fine" must not send the work back. */
async function decide(person: Context, approval: Approval, text: string): Promise<Saying | void> {
  const { id, action, state } = approval;
  const [denial, feedback] = DENIAL.exec(text) ?? [];
  if (denial) return deny(person, approval, feedback);
  const word = text.toLowerCase().replace(/^\/|[.!]$/g, "");
  const isYes =
    /^(approve|yes|👍|:(\+1|thumbsup):(:skin-tone-\d:)?)$/u.test(word) || (word === "merge" && action === "merge");
  if (isYes && state !== "denied") return approve(person, id);
  if (state === "pending") return { text: 'Nothing was decided. Reply "approve", or "deny" and what to change.' };
  return {
    text: `Approval ${id} is already ${state}.${state === "approved" ? ' Reply "deny" to take that back.' : ""}`,
  };
}

async function hearReply(person: Context, { approval_id, question_id }: SentMessage, text: string) {
  if (approval_id) return decide(person, await readApproval(person.store, approval_id), text);
  if (!text) return { text: "t3 can only read words. Type your answer." };
  await person.store.write((tx) => answerQuestion(tx, question_id ?? 0, text));
  return { text: "Answered. The work goes on." };
}

const outcomes: Partial<Record<Approval["state"], string>> = {
  approved: "Approved",
  used: "Done",
  denied: "Denied",
  withdrawn: "Superseded, so nothing was done, and whatever takes its place needs a new approval",
};

/**
 * Replies pile up while the machine sleeps, and the first must not set work going that a later one corrects. So those
 * to a question are one answer, and nothing that a denial follows can approve.
 */
function readTogether({ question_id }: SentMessage, replies: readonly SlackMessage[]): SlackMessage[] {
  const text = replies.map((reply) => reply.text).join("\n");
  if (question_id) return replies.slice(-1).map((last) => ({ ...last, text }));
  return replies.slice(
    Math.max(
      0,
      replies.findIndex((reply) => DENIAL.test(reply.text.trim())),
    ),
  );
}

async function hearThread(inbox: Inbox, sent: SentMessage, { ts, replies }: SlackMessage): Promise<void> {
  const { store } = inbox.context;
  const heardUpTo = sent.last_reply ?? ts;
  const thread = await inbox.slack.read({ channel: sent.dm, thread: ts }, heardUpTo);
  const unheard = thread.filter((reply) => reply.ts !== heardUpTo && counts(inbox, reply));
  for (const reply of readTogether(sent, unheard)) {
    await respond(inbox, reply, (person) => hearReply(person, sent, reply.text.trim()));
    sent.last_reply = reply.ts;
    await updateSent(store, sent.id, { last_reply: reply.ts });
  }
  await updateSent(store, sent.id, { replies });
}

/** A 👍 stays on its message, so it is seen on every tick. It counts once, and each outcome is told once. */
async function followApproval(inbox: Inbox, sent: SentMessage, { ts, thumbs }: SlackMessage): Promise<void> {
  const hasThumb = thumbs.some((user) => counts(inbox, { user, isFromApp: false }));
  if (!sent.approval_id || !(hasThumb || sent.last_reply)) return;
  if (hasThumb) await approve(asPerson(inbox.context), sent.approval_id);
  const { state, summary } = await readApproval(inbox.context.store, sent.approval_id);
  const task = await latestTask(inbox.context.store, { key: afterApproval(sent.approval_id) });
  if (task?.state === "failed")
    await tell(inbox, `${sent.key} failed`, { text: clip(`Failed: ${summary}\n${task.error}`, 3000), thread: ts });
  else if (outcomes[state])
    await tell(inbox, `${sent.key} ${state}`, { text: `${outcomes[state]}: ${summary}`, thread: ts });
}

/**
 * One reading of the DM gives the user's new messages, every reaction, and which threads have changed. Only those
 * threads are read, so the requests do not grow with the number that are open.
 */
export async function listen(inbox: Inbox): Promise<void> {
  const { context, account, slack } = inbox;
  const asks = await listAsks(context.store, account.dm, context.now() - WATCHED_MS);
  const [oldest = account.last_ts] = [account.last_ts, ...asks.map(({ ts }) => ts)].sort();
  const messages = await slack.read({ channel: account.dm }, oldest);

  let threads = 0;
  for (const sent of asks) {
    const message = messages.find(({ ts }) => ts === sent.ts);
    if (!message) continue;
    // An unread reply may be a denial, which outranks a 👍 beside it.
    if (message.replies !== (sent.replies ?? "")) {
      if (threads++ >= THREADS_PER_TICK) continue;
      await hearThread(inbox, sent, message);
    }
    await followApproval(inbox, sent, message);
  }

  for (const message of messages.filter(({ ts }) => ts > account.last_ts)) {
    if (!message.thread && counts(inbox, message))
      await respond(inbox, message, (person) => obey({ ...inbox, context: person }, message.text.trim()));
    await updateAccount(context.store, account.scope, { last_ts: message.ts });
  }
}
