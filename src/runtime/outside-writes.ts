import { setTimeout as sleep } from "node:timers/promises";
import { type Action, authorize, type Target, type Verdict } from "../core/permissions.js";
import { Failure, failed, refused, type Waiting } from "../core/problems.js";
import {
  type ApprovalRequest,
  type Asker,
  findDenial,
  listApprovals,
  readApproval,
  requestApproval,
  spendApproval,
  subjectOf,
} from "../store/approvals.js";
import type { Schema } from "../store/schema.js";
import type { Reader, Transaction } from "../store/store.js";
import type { Context } from "./context.js";

/** How long a server is given to finish a request that was never answered. */
const GRACE_MS = 30_000;
const FIRST_PAUSE_MS = 250;
const HEARTBEAT_MS = 5000;

/** Proof that `authorize` allowed a write, or that a person approved it. */
export interface Permit {
  ticket: number | null;
  /** To be spent once all that it covers is done. */
  approval: number | undefined;
}

/** What a person would be shown, should the write need their approval. */
export type Shown = Pick<ApprovalRequest, "target" | "summary" | "detail" | "commits" | "overlay">;

/**
 * Whether a write needs a person. It throws when the write is denied, by the permission function or by a person. What
 * a person has once denied is never done without asking them again, even if the settings have since stopped asking.
 */
export async function weighWrite(
  { actor, store }: Context,
  asker: Asker,
  action: Action,
  target: Target,
  shown: Shown,
): Promise<Verdict> {
  const subject = subjectOf(asker);
  const isTicket = typeof asker !== "string";
  const verdict = authorize(actor, action, { ...target, unaccepted: isTicket ? asker.options.unaccepted : undefined });
  if (verdict.answer === "deny") {
    throw refused(
      "not_permitted",
      `${shown.summary} is not permitted: ${verdict.reason}.`,
      isTicket ? `t3 ticket show ${subject}` : "Work on a branch of your own.",
    );
  }
  const denial = await findDenial(store, asker, action, shown.target);
  if (denial) {
    const next = `t3 deliver ${subject} --feedback TEXT sends it back; t3 ticket transition ${subject} recheck asks again; t3 ticket cancel ${subject} ends it.`;
    throw refused(
      "approval_denied",
      `You denied approval ${denial.id}: ${shown.summary}.`,
      isTicket && action !== "post" ? next : "Once it has changed, t3 asks again.",
    );
  }
  const lapsed = (await listApprovals(store, asker, ["denied"])).find(
    (earlier) => earlier.action === action && earlier.target === shown.target,
  );
  return lapsed ? { answer: "ask", reason: `you denied it as approval ${lapsed.id}` } : verdict;
}

export const diffOf = async (
  { adapters }: Context,
  { path, base, sha, diff }: Shown["commits"][number],
): Promise<string> => diff ?? (await adapters.git()).repository(path).diff(base, sha);

/** Asks a person for their approval, if the write needs it and they have not given it yet. */
export async function seekPermit(
  context: Context,
  asker: Asker,
  action: Action,
  target: Target,
  shown: Shown,
): Promise<Permit | { waiting: Waiting }> {
  const subject = subjectOf(asker);
  const ticket = typeof asker === "string" ? null : asker.id;
  const verdict = await weighWrite(context, asker, action, target, shown);
  if (verdict.answer === "allow") return { ticket, approval: undefined };

  const detail = `This needs your approval because ${verdict.reason}.\n\n${shown.detail}`.trim();
  const commits = await Promise.all(
    shown.commits.map(async (commit) =>
      context.store.isShared ? { ...commit, diff: await diffOf(context, commit) } : commit,
    ),
  );
  const request = { ...shown, commits, detail, action, subject, ticket_id: ticket };
  const { id, state } = await context.store.write((tx) => requestApproval(tx, request));
  if (state === "approved") return { ticket, approval: id };
  const next = `t3 approvals show ${id}, then t3 approvals approve ${id}`;
  return { waiting: { kind: "approval", id, message: shown.summary, next } };
}

/** For a write that ends with no transaction of its own to spend the approval in. */
export async function spendPermit({ store }: Context, { approval }: Permit): Promise<void> {
  if (approval) await store.write((tx) => spendApproval(tx, approval));
}

/** A person may take an approval back until the moment that it is acted on. */
async function requireStanding(tx: Transaction, { approval }: Permit): Promise<void> {
  if (!approval) return;
  const { state, summary } = await readApproval(tx, approval);
  if (state === "approved") return;
  throw refused("approval_gone", `Approval ${approval} has just been ${state}: ${summary}.`, "Run the command again.");
}

export const readAttempt = ({ db }: Reader, key: string) =>
  db.selectFrom("outside_writes").select(["state", "at", "approval_id"]).where("key", "=", key).executeTakeFirst();

/** Whether t3 has ever set out to make the write with this key. */
export const wasAttempted = async (reader: Reader, key: string): Promise<boolean> =>
  Boolean(await readAttempt(reader, key));

/**
 * Looks for the effect of the write with this key. A request outlives the process that sent it, so if it was never
 * answered, this goes on looking until the effect shows or its time is up.
 */
export async function awaitEffect<T>(
  { store, now, signal }: Context,
  key: string,
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const attempt = await readAttempt(store, key);
  let left = attempt?.state === "intended" ? Math.min(GRACE_MS, attempt.at + GRACE_MS - now()) : 0;
  let effect = await look();
  for (let pause = FIRST_PAUSE_MS; left > 0 && effect === undefined; left -= pause, pause *= 2) {
    await sleep(Math.min(pause, left), undefined, { signal });
    effect = await look();
  }
  return effect;
}

/** After a timeout, a broken connection or a gateway's error, the server may still be at work on the request. */
const wasAnswered = (error: unknown): boolean =>
  error instanceof Failure && !error.problems.some(({ code }) => code.endsWith("_unreachable"));

export interface OutsideWrite<T> {
  /** The idempotency key. It names the exact effect. */
  key: string;
  description: string;
  /** A second request would change nothing, so an unanswered one need not be waited for. */
  isRepeatable?: boolean;
  act(): Promise<void>;
  /** Looks at the outside world, and gives the effect if it is there. */
  readBack(): Promise<T | undefined>;
}

/** The grace runs from the last moment at which t3 was known to be waiting, or a timeout or a long write would use it up. */
async function actWithHeartbeat({ store }: Context, write: OutsideWrite<unknown>): Promise<void> {
  // A missed beat only shortens the grace, and must not hide how the write went.
  const beat = () =>
    store
      .write(({ db, now: at }) => db.updateTable("outside_writes").set({ at }).where("key", "=", write.key).execute())
      .catch(() => {});
  const timer = setInterval(() => void beat(), HEARTBEAT_MS);
  try {
    await write.act();
  } catch (error) {
    await beat();
    throw error;
  } finally {
    clearInterval(timer);
  }
}

async function findEarlierEffect<T>(context: Context, write: OutsideWrite<T>): Promise<T | undefined> {
  if (!(await wasAttempted(context.store, write.key))) return undefined;
  return write.isRepeatable ? write.readBack() : awaitEffect(context, write.key, () => write.readBack());
}

/**
 * The one way out: record the intent, act, read back, record the outcome. If the intent is on record already, or
 * the reply is lost, it looks before it acts or fails, so that nothing is done twice.
 */
export async function writeOutside<T>(context: Context, permit: Permit, write: OutsideWrite<T>): Promise<T> {
  const { key, description } = write;
  const record = (state: Schema["outside_writes"]["state"]) =>
    context.store.write(async (tx) => {
      if (state === "intended") await requireStanding(tx, permit);
      const attempt = { state, at: tx.now, approval_id: permit.approval ?? null };
      await tx.db
        .insertInto("outside_writes")
        .values({ key, ticket_id: permit.ticket, ...attempt })
        .onConflict((conflict) => conflict.column("key").doUpdateSet(attempt))
        .execute();
      const data = { key, approval: permit.approval };
      await tx.log({ kind: `write.${state}`, ticket: permit.ticket, message: description, data });
    });

  let effect = await findEarlierEffect(context, write);
  if (effect === undefined) {
    await record("intended");
    try {
      await actWithHeartbeat(context, write);
    } catch (error) {
      effect = await write.readBack().catch(() => undefined);
      if (effect === undefined && wasAnswered(error) && !context.signal.aborted) await record("failed");
      if (effect === undefined) throw error;
    }
    effect ??= await write.readBack();
  }
  if (effect === undefined) {
    const message = `${description}: this was accepted, but reading back does not show it.`;
    throw failed("write_not_confirmed", message, "Run the command again. It looks before it retries.");
  }
  await record("done");
  return effect;
}
