import type { Selectable } from "kysely";
import type { Schema } from "./schema.js";
import type { Reader, Store } from "./store.js";

export type SlackAccount = Schema["slack_accounts"];
export type SentMessage = Selectable<Schema["slack_messages"]>;

export const listAccounts = ({ db }: Reader): Promise<SlackAccount[]> =>
  db.selectFrom("slack_accounts").selectAll().orderBy("scope").execute();

export const findAccount = ({ db }: Reader, scope: string): Promise<SlackAccount | undefined> =>
  db.selectFrom("slack_accounts").selectAll().where("scope", "=", scope).executeTakeFirst();

export const updateAccount = (store: Store, scope: string, changes: Partial<SlackAccount>) =>
  store.write(({ db }) => db.updateTable("slack_accounts").set(changes).where("scope", "=", scope).execute());

export const findSent = ({ db }: Reader, dm: string, key: string): Promise<SentMessage | undefined> =>
  db.selectFrom("slack_messages").selectAll().where("dm", "=", dm).where("key", "=", key).executeTakeFirst();

export const updateSent = (store: Store, id: number, changes: Partial<SentMessage>) =>
  store.write(({ db }) => db.updateTable("slack_messages").set(changes).where("id", "=", id).execute());

/** The messages whose question or approval still waits, and those that asked anything after `since`. */
export const listAsks = ({ db }: Reader, dm: string, since: number): Promise<(SentMessage & { ts: string })[]> =>
  db
    .selectFrom("slack_messages")
    .selectAll()
    .where("dm", "=", dm)
    .where("ts", "is not", null)
    .where((eb) =>
      eb.or([
        eb("question_id", "in", db.selectFrom("questions").select("id").where("state", "=", "pending")),
        eb("approval_id", "in", db.selectFrom("approvals").select("id").where("state", "in", ["pending", "approved"])),
        eb("created_at", ">", since).and(eb("question_id", "is not", null).or("approval_id", "is not", null)),
      ]),
    )
    .orderBy("id")
    .$narrowType<{ ts: string }>()
    .execute();

/** Lets the answerer go on. Gives why each of these accounts' breakers had tripped. */
export const resetBreakers = (store: Store, accounts: readonly SlackAccount[]): Promise<string[]> =>
  store.write(async (tx) => {
    for (const { scope, tripped } of accounts.filter((account) => account.tripped)) {
      const changes = { tripped: null, answers_since: tx.now };
      await tx.db.updateTable("slack_accounts").set(changes).where("scope", "=", scope).execute();
      await tx.log({ kind: "breaker.reset", message: `The answerer goes on, although ${tripped}` });
    }
    return accounts.flatMap(({ tripped }) => tripped ?? []);
  });
