import { hash } from "node:crypto";
import { filesOfDiff, totalLines } from "../../core/diff.js";
import { ticketName } from "../../core/machines/ticket.js";
import { isAside } from "../../core/permissions.js";
import { splitText } from "../../core/slack-text.js";
import { mentionKey, slackUrl } from "../../core/slack-urls.js";
import { clip, count, oneLine } from "../../core/text.js";
import { HOUR_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { diffOf } from "../../runtime/outside-writes.js";
import { readApproval } from "../../store/approvals.js";
import { readRun } from "../../store/runs.js";
import type { Approval } from "../../store/schema.js";
import { findSent, listAsks, updateSent } from "../../store/slack.js";
import { afterApproval, latestTask } from "../../store/tasks.js";
import { findTicketByKey, readTicket } from "../../store/tickets.js";
import { findOverlays } from "../projects/overlays.js";
import { pendingApprovals, pendingQuestions, stoppedSteps } from "../tickets/overview.js";
import { type Inbox, type Saying, tell } from "./tell.js";

/** Slack takes about one message a second in a channel, and allows short bursts. The rest wait for the next tick. */
const SENDS_PER_TICK = 5;
const FIRST_REMINDER_MS = 4 * HOUR_MS;
const MOST_REMINDED = 10;

/** A question, an approval or a stopped ticket that waits for the user. */
interface Ask {
  key: string;
  gist: string;
  subject: Omit<Saying, "text">;
  /** All that the user should see, and then how to respond. */
  describe(): Promise<[body: string, how: string]>;
}

/** Outside a ticket, a push is its repository's overlay's, and a tool call is its run's. */
async function overlayOfApproval(context: Context, approval: Approval) {
  const { ticket_id, overlay, subject } = approval;
  const [commit] = approval.commits;
  if (ticket_id) return (await readTicket(context.store, ticket_id)).overlay;
  if (commit)
    return (await findOverlays(context, ({ repos }) => repos.some(({ path }) => path === commit.path)))[0]?.id;
  const run = /^run (\d+)$/.exec(subject)?.[1];
  return run ? (await readRun(context.store, Number(run))).overlay : overlay;
}

/** A drafted answer is shown under the ticket whose title has the question. */
async function answeredBy(context: Context, approval: number): Promise<number | null> {
  const chore = (await latestTask(context.store, { key: afterApproval(approval) }))?.chore;
  if (chore?.kind !== "post" || !chore.isAnswer) return null;
  return (await findTicketByKey(context.store, mentionKey(chore.url, chore.occasion ?? "")))?.id ?? null;
}

async function describeCommit(context: Context, commit: Approval["commits"][number]) {
  const { repo, sha } = commit;
  const size = await diffOf(context, commit)
    .then((diff) => {
      const files = filesOfDiff(diff);
      return `${count(files.length, "file")}, +${totalLines(files, "added")} -${totalLines(files, "removed")}`;
    })
    // A clone that has gone must not hold up every other message.
    .catch(() => "git cannot read its diff");
  return `${repo} at ${sha} (${size})`;
}

async function heading({ store }: Context, what: string, ticket: number | null): Promise<string> {
  return ticket ? `${what} for ${ticketName(ticket)}: ${(await readTicket(store, ticket)).title}` : what;
}

async function describeApproval(context: Context, approval: Approval): ReturnType<Ask["describe"]> {
  const { id, ticket_id, action, summary, detail, commits } = approval;
  const covered = await Promise.all(commits.map((commit) => describeCommit(context, commit)));
  const deny = ticket_id && !isAside(action) ? '"deny" and what to change' : '"deny"';
  return [
    [
      await heading(context, `Approval ${id}`, ticket_id ?? (await answeredBy(context, id))),
      summary,
      ...covered,
      "",
      detail,
    ].join("\n"),
    `React with 👍, or reply in this thread: "${action === "merge" ? "merge" : "approve"}", or ${deny}.`,
  ];
}

/** The maintainer's are left to its line in the digest, and a denial is no news to the user. */
async function listStopped({ context, covers }: Inbox): Promise<Ask[]> {
  const asks: Ask[] = [];
  for (const step of (await stoppedSteps(context.store, undefined)).toReversed()) {
    const { id, state, kind, error, error_code, waiting, ticket, options } = step;
    if (options.unaccepted || error_code === "approval_denied") continue;
    if (!(await covers((await readTicket(context.store, ticket)).overlay))) continue;
    const gist = clip(waiting?.message ?? error ?? "", 1000);
    const describe: Ask["describe"] = async () => [
      `${await heading(context, `Stopped at ${kind}`, ticket)}\n\n${gist}`,
      waiting?.next ?? `t3 tasks retry ${id} tries again, and so does sending its URL here, outside this thread.`,
    ];
    asks.push({ key: `${ticketName(ticket)} (task ${id} ${state})`, gist, subject: {}, describe });
  }
  return asks;
}

export async function listWaiting(inbox: Inbox): Promise<Ask[]> {
  const { context, covers } = inbox;
  const { store } = context;
  const asks: Ask[] = [];
  for (const { id, ticket_id, overlay, question } of await pendingQuestions(store, undefined)) {
    if (!(await covers(ticket_id ? (await readTicket(store, ticket_id)).overlay : overlay))) continue;
    const describe: Ask["describe"] = async () => [
      `${await heading(context, `Question ${id}`, ticket_id)}\n\n${question}`,
      "Reply in this thread to answer.",
    ];
    asks.push({ key: `question ${id}`, gist: question, subject: { question_id: id }, describe });
  }
  for (const { id, summary } of await pendingApprovals(store, undefined)) {
    const approval = await readApproval(store, id);
    // An overlay that cannot be read must not hold up the others.
    if (!(await overlayOfApproval(context, approval).then(covers, () => false))) continue;
    asks.push({
      key: `approval ${id}`,
      gist: summary,
      subject: { approval_id: id },
      describe: () => describeApproval(context, approval),
    });
  }
  return [...asks, ...(await listStopped(inbox))];
}

/** Sends what has not been sent. A long text takes several messages, and only the last can be answered or approved. */
export async function sendAsks(inbox: Inbox, asks: readonly Ask[]): Promise<void> {
  const isSent = async (key: string) => Boolean((await findSent(inbox.context.store, inbox.account.dm, key))?.ts);
  let sends = 0;
  for (const ask of asks) {
    if (await isSent(ask.key)) continue;
    const [body, how] = await ask.describe();
    const parts = splitText(body);
    for (const [index, part] of parts.entries()) {
      const isLast = index === parts.length - 1;
      const key = isLast ? ask.key : `${ask.key} part ${index + 1}`;
      if (await isSent(key)) continue;
      if (sends++ === SENDS_PER_TICK) return;
      const text = index === 0 ? part : `(${ask.key}, part ${index + 1} of ${parts.length})\n${part}`;
      await tell(inbox, key, isLast ? { text: `${text}\n\n${how}`, ...ask.subject } : { text });
    }
  }
}

/** One message for all that has waited for four hours, and then one each day. */
export async function remind(inbox: Inbox, asks: readonly Ask[]): Promise<void> {
  const {
    context: { store, now },
    account,
  } = inbox;
  const due = (await listAsks(store, account.dm, now())).flatMap((sent) => {
    const reminders = Math.floor((now() - sent.created_at - FIRST_REMINDER_MS) / (24 * HOUR_MS)) + 1;
    const ask = asks.find(({ key }) => key === sent.key);
    return ask ? { sent, gist: ask.gist, reminders } : [];
  });
  // Whatever else waits is listed too, which settles its own next reminder.
  if (!due.some(({ sent, reminders }) => reminders > sent.reminders)) return;
  const lines = due.slice(0, MOST_REMINDED).map(({ sent, gist }) => {
    const link = slackUrl(account.workspace, { channel: account.dm, thread: sent.ts });
    return `• ${clip(oneLine(gist), 120)} ${link}`;
  });
  const key = `reminder ${hash("sha1", JSON.stringify(due.map(({ sent }) => [sent.id, sent.reminders])))}`;
  await tell(inbox, key, { text: [`Still waiting for you (${due.length}):`, ...lines].join("\n") });
  for (const { sent, reminders } of due)
    await updateSent(store, sent.id, { reminders: Math.max(reminders, sent.reminders + 1) });
}
