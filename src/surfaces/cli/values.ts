import { registry } from "../../commands/registry.js";
import { namedOverlay } from "../../commands/shapes.js";
import { ticketName } from "../../core/machines/ticket.js";
import type { Context, Suggestion } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import type { Field } from "./flags.js";

const MOST_TICKETS = 50;

/** For a command's name and an input's key: the command that lists the values, and the columns for each and its note. */
const sources: [input: RegExp, list: string, word: string, about: string][] = [
  [/^approvals .* id$/, "approvals list", "id", "summary"],
  [/^questions .* id$/, "questions list", "id", "question"],
  [/^tasks .* id$/, "tasks list", "id", "key"],
  [/^claims .* id$/, "claims list", "id", "url"],
  [/^handover .* id$/, "handover list", "id", "place"],
  [/^audit .* run_id$/, "audit list", "run_id", "task"],
  [/^agent .* run_id$/, "agent runs", "run_id", "task"],
  [/ worker_id$/, "ultrawork list", "worker_id", "task"],
  [/ memory_id$/, "memory list", "memory_id", "content"],
  [/ provider$/, "model providers", "name", "model"],
  [/^config .* key$/, "config list", "key", "about"],
  [/^loop .* (name|loop)$/, "loop list", "name", "about"],
  [/^hook run name$/, "hook list", "name", "about"],
  [/^overlay remove name$/, "overlay list", "name", "file"],
];

/** A list that cannot be had is an empty one: the command itself will say why. */
async function valueOf(context: Context, name: string): Promise<unknown> {
  const command = await registry.get(name)?.load();
  const audience = { ...context.audience, note() {} };
  return command && (await invoke(name, command, {}, { ...context, audience })).value;
}

function suggestions(rows: unknown, word: string, about: string): Suggestion[] {
  const all: Record<string, string | number | null>[] = Array.isArray(rows) ? rows : [];
  return all.map((row) => ({ word: String(row[word]), about: String(row[about] ?? "") }));
}

export const overlayNames = async (context: Context): Promise<Suggestion[]> =>
  suggestions(await valueOf(context, "overlay list"), "name", "").map(({ word }) => ({ word, about: "An overlay" }));

export async function overlayCommands(context: Context, name = "teatree"): Promise<Suggestion[]> {
  const overlay = name === "teatree" ? context.overlay : ({ name, by: "prefix" } as const);
  return suggestions(Object(await valueOf({ ...context, overlay }, "overlay run")).commands, "name", "summary");
}

/** The newest of those whose names start with what was typed, so that an old ticket can be reached too. */
async function tickets(context: Context, typed: string): Promise<Suggestion[]> {
  if (!/^(T\d*)?$/.test(typed)) return [];
  const { selectTickets } = await import("../../workflows/tickets/overview.js");
  const rows = await selectTickets(context.store, await namedOverlay(context))
    .select(["id", "state", "title"])
    .where((eb) => eb(eb.cast<string>("id", "text"), "like", `${typed.slice(1)}%`))
    .orderBy("id", "desc")
    .limit(MOST_TICKETS)
    .execute();
  return rows.map(({ id, state, title }) => ({ word: ticketName(id), about: `${state}: ${title}` }));
}

/** The known values of a command's input. */
export async function valuesFor(context: Context, name: string, field: Field, typed = ""): Promise<Suggestion[]> {
  const plain = (words: string[]) => words.map((word) => ({ word, about: "" }));
  if (field.choices.length > 0) return plain(field.choices);
  if (field.key === "agent") return plain(["claude", "codex"]);
  if (["ticket", "issue"].includes(field.key)) return tickets(context, typed);
  if (name === "overlay run" && field.key === "name") return overlayCommands(context);
  const [, list, word = "", about = ""] = sources.find(([input]) => input.test(`${name} ${field.key}`)) ?? [];
  return list ? suggestions(await valueOf(context, list), word, about) : [];
}
