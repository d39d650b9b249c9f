import type { Selectable } from "kysely";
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

const drifts = {
  altered: "did not land as it was sent",
  edited: "has been edited",
  deleted: "has been deleted",
  missing: "may never have landed",
};

export const describeDrift = ({ kind, url, drift }: Claim): string =>
  `Your ${kind.replaceAll("_", " ")} on ${url} ${drift ? drifts[drift] : "is as it was posted"}`;

/** Records a reading. A change goes on the ledger once, however many readings and readers see it. */
export async function settleClaim(
  tx: Transaction,
  { id }: Claim,
  reading: Pick<Claim, "ref" | "seen" | "drift">,
): Promise<Claim> {
  const before = await tx.db.selectFrom("claims").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const state = reading.drift ? "drift" : reading.ref ? "verified" : "pending";
  const isNews = state !== before.state || reading.drift !== before.drift;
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

/** What t3 has posted at a URL. None of it is ever the user's own word to t3. */
export const refsPostedAt = async ({ db }: Reader, url: string): Promise<Pick<Claim, "ref" | "sent">[]> =>
  db.selectFrom("claims").select(["ref", "sent"]).where("url", "=", url).execute();
