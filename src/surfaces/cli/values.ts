import { registry } from "../../commands/registry.js";
import { namedOverlay } from "../../commands/shapes.js";
import { movesOf } from "../../core/machines/machine.js";
import { ticketMachine, ticketName } from "../../core/machines/ticket.js";
import type { Context, Suggestion } from "../../runtime/context.js";
import { invoke } from "../../runtime/invoke.js";
import { describeField, type Field } from "./flags.js";

const MOST_TICKETS = 50;
const ID_DIGITS = 9;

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
async function resultOf(context: Context, name: string, input = {}): Promise<unknown> {
  const command = await registry.get(name)?.load();
  const audience = { ...context.audience, note() {} };
  return command && (await invoke(name, command, input, { ...context, audience })).value;
}

function suggestions(rows: unknown, word: string, about: string): Suggestion[] {
  const all: Record<string, string | number | null>[] = Array.isArray(rows) ? rows : [];
  return all.map((row) => ({ word: String(row[word]), about: String(row[about] ?? "") }));
}

/** Every first word asks for these, and commands are still worth offering when the store cannot be opened. */
export async function overlayNames(context: Context): Promise<Suggestion[]> {
  const { listRegistrations } = await import("../../workflows/projects/registrations.js");
  return (await listRegistrations(context).catch(() => [])).map(({ name }) => ({ word: name, about: "An overlay" }));
}

export async function overlayCommands(context: Context, name = "teatree"): Promise<Suggestion[]> {
  const overlay = name === "teatree" ? context.overlay : ({ name, by: "prefix" } as const);
  return suggestions(Object(await resultOf({ ...context, overlay }, "overlay run")).commands, "name", "summary");
}

/** The newest of those whose names start with what was typed, so that an old ticket can be reached too. */
async function tickets(context: Context, typed: string): Promise<Suggestion[]> {
  if (!/^(T([1-9]\d*)?)?$/.test(typed)) return [];
  const digits = typed.slice(1);
  const { selectTickets } = await import("../../workflows/tickets/overview.js");
  const all = selectTickets(context.store, await namedOverlay(context)).select(["id", "state", "title"]);
  const rows = [];
  // The numbers that start with 12 are …, 120 to 129, and 12. The index finds each range at once.
  for (let width = ID_DIGITS; width >= Math.max(1, digits.length) && rows.length < MOST_TICKETS; width--) {
    const [from, to] = [(digits || "1").padEnd(width, "0"), digits.padEnd(width, "9")];
    const range = all.where("id", ">=", Number(from)).where("id", "<=", Number(to));
    rows.push(
      ...(await range
        .orderBy("id", "desc")
        .limit(MOST_TICKETS - rows.length)
        .execute()),
    );
  }
  return rows.map(({ id, state, title }) => ({ word: ticketName(id), about: `${state}: ${title}` }));
}

async function settingValues(name: unknown): Promise<string[]> {
  const { settingTable } = await import("../../runtime/settings/table.js");
  const [, setting] = Object.entries(settingTable).find(([key]) => key === name) ?? [];
  const field = setting && describeField("value", setting.schema());
  return field?.type === "boolean" ? ["true", "false"] : (field?.choices ?? []);
}

/** The known values of one of a command's inputs, given the others so far. */
export async function valuesFor(
  context: Context,
  name: string,
  { key, choices }: Field,
  others: Record<string, unknown>,
  typed = "",
): Promise<Suggestion[]> {
  const plain = (words: string[]) => words.map((word) => ({ word, about: "" }));
  const input = `${name} ${key}`;
  if (choices.length > 0) return plain(choices);
  if (key === "agent") return plain(["claude", "codex"]);
  if (key === "ticket" || key === "issue" || input === "review pr") return tickets(context, typed);
  if (input === "ticket transition move") return plain(movesOf(ticketMachine));
  if (input === "config set value") return plain(await settingValues(others.key));
  if (input === "overlay run name") return overlayCommands(context);
  const [, list, word = "", about = ""] = sources.find(([pattern]) => pattern.test(input)) ?? [];
  return list ? suggestions(await resultOf(context, list, { root: others.root }), word, about) : [];
}
