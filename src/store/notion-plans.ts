import type { Selectable } from "kysely";
import type { Claim } from "./claims.js";
import type { Schema } from "./schema.js";
import type { Reader, Store } from "./store.js";

export type Plan = Selectable<Schema["notion_plans"]>;
export type Draft = Omit<Plan, "id" | "key">;

export const findPlan = ({ db }: Reader, by: "key" | "slot", value: string): Promise<Plan | undefined> =>
  db.selectFrom("notion_plans").selectAll().where(by, "=", value).orderBy("id", "desc").executeTakeFirst();

/** A write that is resumed keeps the plan that it began with. */
export const keepPlan = (
  store: Store,
  key: string,
  { slot, asked, description, occasion, found }: Draft,
): Promise<Plan> =>
  store.write(
    async (tx) =>
      (await findPlan(tx, "key", key)) ??
      tx.db
        .insertInto("notion_plans")
        .values({ key, slot, asked, description, occasion, found: JSON.stringify(found) })
        .returningAll()
        .executeTakeFirstOrThrow(),
  );

export async function dropPlan(store: Store, key: string): Promise<void> {
  await store.write(({ db }) => db.deleteFrom("notion_plans").where("key", "=", key).execute());
}

/** Whether a later write of t3's own has replaced any of these blocks or properties. */
export async function wasOverwritten({ db }: Reader, { id, url }: Claim, ids: readonly string[]): Promise<boolean> {
  const later = await db
    .selectFrom("notion_plans")
    .innerJoin("claims", "claims.key", "notion_plans.key")
    .select("found")
    .where("url", "=", url)
    .where("claims.id", ">", id)
    .where("slot", "is not", null)
    .execute();
  return later.some(({ found }) => ids.some((id) => Object.hasOwn(found, id)));
}
