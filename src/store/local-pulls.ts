import type { LocalForgeRecords } from "../core/ports/local-forge.js";
import type { Store } from "./store.js";

/** The embedded forge's records for the repository at a path. */
export const localForgeRecords = (store: Store, repository: string): LocalForgeRecords => ({
  find: (where) =>
    store.db
      .selectFrom("local_pulls")
      .selectAll()
      .where((eb) => eb.and({ repository, ...where }))
      .orderBy("number", "desc")
      .executeTakeFirst(),

  add: (pull) =>
    store.write(async ({ db }) => {
      const ofRepository = db.selectFrom("local_pulls").where("repository", "=", repository);
      const last = await ofRepository.select("number").orderBy("number", "desc").limit(1).executeTakeFirst();
      const number = (last?.number ?? 0) + 1;
      await db
        .insertInto("local_pulls")
        .values({ ...pull, repository, number, state: "open" })
        .execute();
    }),

  update: (number, changes) =>
    store.write(async ({ db }) => {
      await db
        .updateTable("local_pulls")
        .set(changes)
        .where((eb) => eb.and({ repository, number }))
        .execute();
    }),

  async checkRun(sha) {
    const run = await store.db
      .selectFrom("evidence")
      .select(["passed", "detail"])
      .where((eb) => eb.and({ sha, kind: "checks" }))
      .orderBy("id", "desc")
      .executeTakeFirst();
    return run && { passed: Boolean(run.passed), log: run.detail };
  },
});
