import { badUsage } from "../core/problems.js";
import { suggest } from "../core/suggest.js";
import type { Schema } from "./schema.js";
import type { Reader, Transaction } from "./store.js";

export type Prompt = Schema["prompts"];

/** The newest version of each. */
export const listPrompts = ({ db }: Reader): Promise<Prompt[]> =>
  db
    .selectFrom("prompts")
    .selectAll()
    .where("version", "=", (eb) =>
      eb
        .selectFrom("prompts as own")
        .select((own) => own.fn.max("own.version").as("version"))
        .whereRef("own.name", "=", "prompts.name"),
    )
    .orderBy("name")
    .execute();

const versionsOf = ({ db }: Reader, name: string) =>
  db.selectFrom("prompts").selectAll().where("name", "=", name).orderBy("version", "desc");

/** One version, by default the newest, and all of them, newest first. */
export async function readPrompt(reader: Reader, name: string, version?: number) {
  const versions = await versionsOf(reader, name).execute();
  const prompt = versions.find((each) => version === undefined || each.version === version);
  if (prompt) return { prompt, versions };
  if (versions.length > 0)
    throw badUsage("unknown_version", `The prompt ${name} has no version ${version}.`, `t3 prompts show ${name}`);
  const known = (await listPrompts(reader)).map((each) => each.name);
  throw badUsage("unknown_prompt", `There is no prompt ${name}.`, suggest(name, known, "t3 prompts list"));
}

/** Adds a version, unless the newest already says the same. With no description, it keeps the one that it had. */
export async function savePrompt(tx: Transaction, name: string, template: string, given?: string): Promise<Prompt> {
  const newest = await versionsOf(tx, name).limit(1).executeTakeFirst();
  const description = given ?? newest?.description ?? "";
  if (newest?.template === template && newest.description === description) return newest;
  const prompt = { name, version: (newest?.version ?? 0) + 1, description, template, created_at: tx.now };
  await tx.db.insertInto("prompts").values(prompt).execute();
  await tx.log({ kind: "prompt.saved", message: `The prompt ${name} is now at version ${prompt.version}` });
  return prompt;
}

export async function deletePrompt(tx: Transaction, name: string): Promise<Prompt> {
  const { prompt } = await readPrompt(tx, name);
  await tx.db.deleteFrom("prompts").where("name", "=", name).execute();
  await tx.log({ kind: "prompt.deleted", message: `The prompt ${name} was deleted` });
  return prompt;
}
