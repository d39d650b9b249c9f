import type { Selectable } from "kysely";
import { badUsage } from "../../core/problems.js";
import { isoTime } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import type { Schema } from "../../store/schema.js";

export type Handover = Selectable<Schema["handovers"]>;

const headings: Record<Handover["kind"], string> = {
  handover: "Work that was handed over",
  compaction: "Where things stood before the conversation was compacted",
  stranded: "Work that a conversation left stranded",
};

export const renderHandover = ({ kind, created_at, brief }: Pick<Handover, "kind" | "created_at" | "brief">): string =>
  `# ${headings[kind]}\n\nAs of ${isoTime(created_at)}. Check it before you rely on it.\n\n${brief}`;

/** What t3 notes by itself replaces what it last noted of the same thing. */
export function leaveHandover(
  { store }: Context,
  row: Omit<Handover, "id" | "created_at" | "taken_at">,
): Promise<Handover> {
  return store.write(async (tx) => {
    const { kind, place, author, brief } = row;
    if (kind !== "handover") {
      const ofKind = tx.db.deleteFrom("handovers").where((eb) => eb.and({ kind, place }));
      await ofKind
        .where((eb) => eb("author", "=", author).or("brief", "=", brief).or("taken_at", "is not", null))
        .execute();
    }
    const left = await tx.db
      .insertInto("handovers")
      .values({ ...row, created_at: tx.now })
      .returningAll()
      .executeTakeFirstOrThrow();
    await tx.log({ kind: `conversation.${kind}`, message: `${headings[kind]}: t3 handover take ${left.id}` });
    return left;
  });
}

export const waitingHandovers = ({ store }: Context): Promise<Handover[]> =>
  store.db.selectFrom("handovers").selectAll().where("taken_at", "is", null).orderBy("id").execute();

/** Takes those that `wanted` accepts. Of two conversations that start together, one gets each. */
export async function takeHandovers(context: Context, wanted: (handover: Handover) => boolean): Promise<Handover[]> {
  const ids = (await waitingHandovers(context)).filter(wanted).map(({ id }) => id);
  if (ids.length === 0) return [];
  return context.store.write(({ db, now }) =>
    db
      .updateTable("handovers")
      .set({ taken_at: now })
      .where("id", "in", ids)
      .where("taken_at", "is", null)
      .returningAll()
      .execute(),
  );
}

/** One that has been taken can still be read. */
export async function takeHandover(context: Context, id: number): Promise<Handover> {
  await takeHandovers(context, (handover) => handover.id === id);
  const found = await context.store.db.selectFrom("handovers").selectAll().where("id", "=", id).executeTakeFirst();
  if (found) return found;
  throw badUsage("unknown_handover", `There is no handover ${id}.`, "t3 handover list");
}
