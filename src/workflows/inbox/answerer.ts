import { BREAKER_MEMORY_MS, reasonToTrip } from "../../core/breaker.js";
import { withoutHiddenText } from "../../core/hidden-text.js";
import { isFinished } from "../../core/machines/ticket.js";
import { hasCode } from "../../core/problems.js";
import type { Chore } from "../../core/signals.js";
import { mentionKey, parseSlackUrl, tsAt } from "../../core/slack-urls.js";
import { clip, fenced } from "../../core/text.js";
import { HOUR_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import type { Ticket } from "../../store/schema.js";
import { findAccount, type SlackAccount } from "../../store/slack.js";
import type { Transaction } from "../../store/store.js";
import {
  addTicket,
  findTicketByKey,
  moveTicket,
  type NewTicket,
  readTicket,
  updateTicket,
} from "../../store/tickets.js";
import { runAgent } from "../deliver/agent-run.js";
import { chooseRunner } from "../deliver/runners.js";
import { type Job, jobFor } from "../job.js";
import { postTo } from "../posts/post.js";
import { overlayById } from "../projects/overlays.js";
import { openProject, repoNamed } from "../projects/project.js";
import { titleOf } from "../tickets/intake.js";
import { withReadingCopy } from "../workspace/reading-copy.js";
import { asMember, requireAccount } from "./accounts.js";

type Mention = Extract<Chore, { kind: "answer" }>;

const EARLIER_MESSAGES = 10;
const LIMIT_RETRY_MS = HOUR_MS;

const keyOf = ({ url, ts }: Mention) => mentionKey(url, ts);

/** Counting and admitting share a transaction, so mentions that arrive together cannot all slip past the breaker. */
async function admitPastBreaker(tx: Transaction, { scope, workspace }: SlackAccount, draft: NewTicket) {
  const account = await findAccount(tx, scope);
  if (!account || account.tripped) return undefined;
  const earlier = await tx.db
    .selectFrom("tickets")
    .select(["source", "text", "created_at"])
    .where("key", "like", mentionKey(`${workspace}/%`, "%"))
    .where("created_at", ">", Math.max(account.answers_since, tx.now - BREAKER_MEMORY_MS))
    .execute();
  const tripped = reasonToTrip(
    earlier.map(({ source, text, created_at }) => ({ thread: source, author: text.author, at: created_at })),
    { thread: draft.source, author: draft.text.author, at: tx.now },
  );
  if (tripped) {
    await tx.db.updateTable("slack_accounts").set({ tripped }).where("scope", "=", scope).execute();
    await tx.log({ kind: "breaker.tripped", message: `The answerer has stopped, because ${tripped}` });
    return undefined;
  }
  const { id } = await addTicket(tx, draft);
  await updateTicket(tx, id, { options: { reviewOnly: true } });
  return readTicket(tx, id);
}

/** A ticket that can never be delivered puts the run on the ledger. None is made if the user has already replied. */
async function admitMention(context: Context, mention: Mention): Promise<Ticket | undefined> {
  const overlay = await overlayById(context, mention.overlay);
  const account = await requireAccount(context, overlay);
  const place = parseSlackUrl(mention.url);
  const repo = place && overlay.slack.answer_in[place.channel];
  if (!place || !repo) return undefined;
  // A mistaken name fails here, before it has left a ticket behind.
  repoNamed(await openProject(context, overlay), repo);
  const thread = await (await asMember(context, account)()).read(place, tsAt(0));
  const asked = thread.find(({ ts }) => ts === mention.ts);
  if (!asked || thread.some(({ ts, user, isFromApp }) => ts > asked.ts && user === account.member && !isFromApp))
    return undefined;

  const body = thread
    .filter(({ ts }) => ts <= asked.ts)
    .slice(-EARLIER_MESSAGES - 1)
    .map(
      ({ user, text }) =>
        `${user === account.member ? "The user" : user} wrote:\n${fenced(clip(withoutHiddenText(text), 4000))}`,
    )
    .join("\n\n");
  const text = { body, author: asked.user, fromStranger: true, comments: [] };
  await chooseRunner(context, await readSettings(context, overlay.id), { text, options: {} }, "answer");
  const title = titleOf(`Answer in Slack: ${withoutHiddenText(asked.text)}`);
  const draft = { key: keyOf(mention), overlay: overlay.id, repo, issue: null, source: mention.url, title, text };
  return context.store.write((tx) => admitPastBreaker(tx, account, draft));
}

/** The reply is kept as the ticket's plan, so that it is paid for once. An empty one means that none is called for. */
async function draftReply(job: Job): Promise<string | Parked> {
  const { context, project, ticket } = job;
  const repo = repoNamed(project, ticket.repo);
  const { name, sha } = await repo.base();
  const ran = await withReadingCopy(job, repo, { base: name, base_sha: sha, head: sha }, (checkout) =>
    runAgent(job, "answer", [checkout]),
  );
  if ("waiting" in ran) return ran;
  const reply = ran.result.reply?.trim() ?? "";
  await context.store.write(async (tx) => {
    await updateTicket(tx, ticket.id, { plan: reply });
    await moveTicket(tx, ticket.id, "mark_review_no_action", reply ? "Drafted a reply" : "No reply is called for");
  });
  return reply;
}

/** Drafts a reply to a colleague in a read-only, sandboxed run, and hands it to the gate for posts. */
export async function answerMention(context: Context, mention: Mention): Promise<Parked | undefined> {
  const ticket = (await findTicketByKey(context.store, keyOf(mention))) ?? (await admitMention(context, mention));
  if (!ticket) return undefined;
  const reply = isFinished(ticket.state) ? ticket.plan : await draftReply(await jobFor(context, ticket));
  if (!reply) return undefined;
  // A raised cap wakes only a ticket's own tasks, so this one looks again by itself.
  if (typeof reply !== "string") return { ...reply, wakeAt: reply.wakeAt ?? context.now() + LIMIT_RETRY_MS };
  await postTo(context, { url: mention.url, text: reply, occasion: mention.ts, isAnswer: true }).catch(
    (error: unknown) => {
      if (!hasCode(error, "approval_denied")) throw error;
    },
  );
  return undefined;
}
