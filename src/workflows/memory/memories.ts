import * as z from "zod";
import type { Scope } from "../../core/run-options.js";
import type { Context } from "../../runtime/context.js";
import { deleteMemories, type Memory, type NewMemory, readMemory, saveMemory } from "../../store/memories.js";
import { readJsonLines } from "../json-lines.js";

export const memoryContent = z.string().trim().min(1).max(20_000);
export const memoryTags = z.array(z.string().trim().min(1).max(100)).max(50).default([]);

/** Python and SQL write a space for the T, and strftime an offset with no colon. */
const timeWithOffset = z
  .string()
  .transform((text) => text.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2"))
  .pipe(z.iso.datetime({ offset: true }).transform(Date.parse));

const importedLine = z.object({
  content: memoryContent,
  tags: memoryTags,
  created_at: timeWithOffset.optional(),
});

export const remember = ({ store }: Context, scope: Scope, added: NewMemory): Promise<Memory> =>
  store.write(async (tx) => {
    const { memory } = await saveMemory(tx, scope, added);
    await tx.log({ kind: "memory.added", message: `Memory ${memory.id} was saved` });
    return memory;
  });

export const forget = ({ store }: Context, scope: Scope, id: number): Promise<Memory> =>
  store.write(async (tx) => {
    const memory = await readMemory(tx, scope, id);
    await deleteMemories(tx, [memory]);
    await tx.log({ kind: "memory.deleted", message: `Memory ${id} was deleted` });
    return memory;
  });

/** All or nothing, and a second time adds nothing. */
export function importMemories(context: Context, scope: Scope, file: string) {
  const lines = readJsonLines(context, file, importedLine);
  return context.store.write(async (tx) => {
    let imported = 0;
    for (const { created_at, ...memory } of lines) {
      if ((await saveMemory(tx, scope, { ...memory, createdAt: created_at })).isNew) imported++;
    }
    await tx.log({ kind: "memory.imported", message: `Memories were imported from ${file}`, data: { imported } });
    return { imported, skipped: lines.length - imported };
  });
}
