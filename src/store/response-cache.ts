import type { ResponseCache } from "../core/ports/rate-limits.js";
import type { Store } from "./store.js";

/** Lets one command's ETags spare the next one's quota. */
export const responseCache = (store: Store): ResponseCache => ({
  get: async (key) =>
    (await store.db.selectFrom("responses").select("response").where("key", "=", key).executeTakeFirst())?.response,
  set: (key, response) =>
    store.write(async ({ db, now: at }) => {
      await db
        .insertInto("responses")
        .values({ key, response, at })
        .onConflict((conflict) => conflict.column("key").doUpdateSet({ response, at }))
        .execute();
    }),
});
