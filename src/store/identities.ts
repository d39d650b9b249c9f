import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Identity = Schema["identities"];

/** An identity that was added with no forge in sight holds on every forge. */
export const ANY_HOST = "*";

export const listIdentities = ({ db }: Reader): Promise<Identity[]> =>
  db.selectFrom("identities").selectAll().orderBy("host").orderBy("login").execute();

/** Forges ignore the case of a login, and people write one with an at sign. */
export const plainLogin = (login: string): string => login.trim().replace(/^@/, "").toLowerCase();

export async function addIdentity(tx: Transaction, { login, host }: Identity): Promise<Identity> {
  const identity = { login: plainLogin(login), host: host.toLowerCase() };
  await tx.db
    .insertInto("identities")
    .values(identity)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await tx.log({ kind: "identity.added", message: `Trusted ${identity.login} on ${identity.host}`, data: identity });
  return identity;
}

export async function removeIdentities(tx: Transaction, login: string, host: string | undefined): Promise<Identity[]> {
  const which = { login: plainLogin(login), ...(host && { host: host.toLowerCase() }) };
  const removed = await tx.db
    .deleteFrom("identities")
    .where((eb) => eb.and(which))
    .returningAll()
    .execute();
  for (const identity of removed)
    await tx.log({
      kind: "identity.removed",
      message: `No longer trusting ${identity.login} on ${identity.host}`,
      data: identity,
    });
  return removed;
}
