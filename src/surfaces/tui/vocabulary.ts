import { readdir } from "node:fs/promises";
import { badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { inert } from "../../core/text.js";
import type { Layout } from "../../runtime/command.js";
import type { Context } from "../../runtime/context.js";
import { expandPath } from "../../workflows/files.js";
import { complete } from "../cli/complete.js";
import { type Verb, verbGroups } from "./verbs.js";

const verbs = new Map(Object.values(verbGroups).flatMap((group) => Object.entries(group)));

const nameIn = (line: string) =>
  [...verbs.keys()].find((name) => `${line.replace(/\s+/g, " ")} `.startsWith(`${name} `));

/** The verb that a line starts with, and the rest of the line exactly as it is. */
export function readVerb(line: string): { name: string; verb: Verb; text: string } {
  const name = nameIn(line) ?? "";
  const verb = verbs.get(name);
  if (!verb) {
    const [word = ""] = line.split(/\s/);
    if (word === "exit") throw badUsage("bad_usage", "exit takes nothing more.", "exit");
    const longer = [...verbs.keys()].filter((other) => other.startsWith(`${word} `));
    if (longer.length > 0) throw badUsage("unknown_command", `${word} needs a command.`, longer.join(", or "));
    const next = suggest(word, [...verbs.keys()], "help lists the commands. To give the agent a task, start with ask.");
    throw badUsage("unknown_command", `There is no command ${word}.`, next);
  }
  const text = line.replace(new RegExp(`^${name.replace(" ", "\\s+")}\\s*`), "");
  return { name, verb, text };
}

export function help({ strong, faint, table }: Layout): string {
  const rows = Object.entries(verbGroups).flatMap(([group, members]) => [
    [strong(group)],
    ...Object.entries(members).map(([name, { takes, about }]) => [`  ${name} ${faint(takes)}`, about]),
    [""],
  ]);
  return table([
    ...rows,
    [`t3 ${faint("COMMAND")}`, "Run any other command of t3's"],
    ["exit", "Leave, as Ctrl-D does"],
  ]);
}

async function pathsFrom({ cwd, userHome }: Context, typed: string): Promise<string[]> {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const entries = await readdir(expandPath(folder || ".", cwd, userHome), { withFileTypes: true }).catch(() => []);
  return entries.map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""));
}

/** What Tab offers, and the end of the line that each offer would replace. */
export async function completeLine(context: Context, line: string, root: string): Promise<[string[], string]> {
  const fromCli = async (words: string, cwd = context.cwd) =>
    (await complete({ ...context, cwd }, words)).map(({ word }) => `${word} `);
  if (line.startsWith("t3 ")) return [await fromCli(line), line.slice(line.lastIndexOf(" ") + 1)];

  const name = nameIn(line);
  if (!name || line === name) {
    const names = [...verbs.keys(), "help", "exit", "t3"];
    return [names.filter((other) => other.startsWith(line)).map((other) => `${other} `), line];
  }
  const typed = line.slice(name.length).trimStart();
  const { completes = [] } = verbs.get(name) ?? {};
  const offers =
    completes === "path"
      ? await pathsFrom(context, typed)
      : typeof completes === "string"
        ? await fromCli(`${completes} `, root)
        : completes.map((word) => `${word} `);
  return [offers.filter((offer) => offer.startsWith(typed) && inert(offer) === offer), typed];
}
