import type { Selectable } from "kysely";
import { badUsage } from "../core/problems.js";
import { permalink } from "../core/slack-urls.js";
import { oneLine } from "../core/text.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Claim = Selectable<Schema["claims"]>;

export const findClaim = ({ db }: Reader, key: string): Promise<Claim | undefined> =>
  db.selectFrom("claims").selectAll().where("key", "=", key).executeTakeFirst();

/** Written before the post is sent. */
export async function openClaim(
  tx: Transaction,
  claim: Pick<Claim, "key" | "kind" | "url" | "sent" | "overlay" | "ticket_id">,
): Promise<Claim> {
  const row = { ...claim, state: "pending", created_at: tx.now, checked_at: tx.now } as const;
  return (
    (await findClaim(tx, claim.key)) ?? tx.db.insertInto("claims").values(row).returningAll().executeTakeFirstOrThrow()
  );
}

export async function keepReceipt({ db }: Transaction, { id }: Claim, receipt: string): Promise<void> {
  await db.updateTable("claims").set({ receipt }).where("id", "=", id).execute();
}

const drifts = {
  altered: "did not land as it was sent",
  edited: "has been edited",
  deleted: "has been deleted",
  missing: "may never have landed",
};

/** Where a person finds the post: in Slack the message itself, and elsewhere the page that it is on. */
export const linkOf = ({ url, ref }: Claim): string => (ref ? permalink(url, ref) : url);

export function describeDrift(claim: Claim): string {
  const what = claim.kind.replace("slack_", "Slack ").replace("notion_", "Notion ").replaceAll("_", " ");
  return `Your ${what} ${claim.drift ? drifts[claim.drift] : "is as it was posted"} on ${linkOf(claim)}`;
}

export type Drift = Pick<Claim, "drift" | "edited_to">;

export const isSameDrift = (a: Drift, b: Drift): boolean => a.drift === b.drift && a.edited_to === b.edited_to;

/** A new occasion would double a post that did land. */
export const MISSING_ADVICE = "Run the command that posted it again. It looks before it sends.";

/** Records a reading. A change goes on the ledger once, however many readings and readers see it. */
export async function settleClaim(
  tx: Transaction,
  { id }: Claim,
  reading: Pick<Claim, "ref" | "seen"> & Drift,
): Promise<Claim> {
  const before = await readClaim(tx, id);
  // The post has been found since this reader saw it pending.
  if (before.ref && !reading.ref) return before;
  const state = reading.drift ? "drift" : reading.ref ? "verified" : "pending";
  const isNews = state !== before.state || !isSameDrift(reading, before);
  const changes = { ...reading, state, checked_at: tx.now, dismissed: isNews ? 0 : before.dismissed } as const;
  await tx.db.updateTable("claims").set(changes).where("id", "=", id).execute();
  const after = { ...before, ...changes };
  if (isNews)
    await tx.log({
      kind: `claim.${state}`,
      ticket: before.ticket_id,
      message: describeDrift(after),
      data: { id, drift: reading.drift },
    });
  return after;
}

export const listDrift = ({ db }: Reader): Promise<Claim[]> =>
  db
    .selectFrom("claims")
    .selectAll()
    .where("state", "=", "drift")
    .where("dismissed", "=", 0)
    .orderBy("id")
    .limit(20)
    .execute();

/** What t3 has posted at a URL, of one kind or of any. */
export const claimsAt = ({ db }: Reader, url: string, kind?: string): Promise<Claim[]> =>
  db
    .selectFrom("claims")
    .selectAll()
    .orderBy("id")
    .where((eb) => eb.and({ url, ...(kind && { kind }) }))
    .execute();

/**
 * Tells t3's own posts at a URL, none of which is ever the user's word to t3. One whose posting was cut short has no
 * ref yet, and is known by its text.
 */
export async function postedAt(reader: Reader, url: string, kind: string) {
  const claims = await claimsAt(reader, url, kind);
  return ({ id, body }: { id: number | string; body: string }): boolean =>
    claims.some(({ ref, sent }) => (ref ? ref === String(id) : oneLine(sent) === oneLine(body)));
}

export async function readClaim({ db }: Reader, id: number): Promise<Claim> {
  const claim = await db.selectFrom("claims").selectAll().where("id", "=", id).executeTakeFirst();
  if (claim) return claim;
  throw badUsage("unknown_claim", `There is no claim ${id}.`, "t3 claims list");
}

export interface ClaimFilter {
  state?: Claim["state"] | undefined;
  overlay?: string | undefined;
  since?: number;
}

/** Newest first. */
export const selectClaims = ({ db }: Reader, { state, overlay, since = 0 }: ClaimFilter) =>
  db
    .selectFrom("claims")
    .selectAll()
    .where((eb) => eb.and({ ...(state && { state }), ...(overlay && { overlay }) }))
    .where("created_at", ">", since)
    .orderBy("id", "desc");

export async function dismissDrift(tx: Transaction, id: number): Promise<Claim> {
  const claim = await readClaim(tx, id);
  if (!claim.drift) throw badUsage("no_drift", `Claim ${id} has not drifted.`, "t3 claims list --state drift");
  await tx.db.updateTable("claims").set({ dismissed: 1 }).where("id", "=", id).execute();
  return claim;
}
