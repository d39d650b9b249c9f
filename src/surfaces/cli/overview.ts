import { nounOf, registry, topics } from "../../commands/registry.js";

const SCREEN_WIDTH = 80;

const leading = ["deliver", "status", "approvals list", "worker", "admin", "doctor"];

export const wrap = (text: string, width = SCREEN_WIDTH): string =>
  text.replace(new RegExp(`(.{1,${width}})(?: |$)`, "g"), "$1\n").trimEnd();

export function columns(rows: readonly (readonly [string, string])[]): string {
  const indent = Math.max(...rows.map(([left]) => left.length)) + 4;
  const hanging = (text: string) => wrap(text, SCREEN_WIDTH - indent).replaceAll("\n", `\n${" ".repeat(indent)}`);
  return rows.map(([left, right]) => (`  ${left}`.padEnd(indent) + hanging(right)).trimEnd()).join("\n");
}

/** The commands whose names go on from these words. */
export const commandsOf = (words: string): string[] =>
  [...registry.keys()].filter((name) => name.startsWith(`${words} `));

export const summaries = (names: readonly string[]): string =>
  columns(names.map((name) => [name, registry.get(name)?.summary ?? ""]));

/** Each noun that the screen has not yet shown, under the first topic that has it. */
function nounsByTopic() {
  const shown = new Set(["demo", ...leading.map(nounOf)]);
  return Object.entries(topics).map(([topic, commands]) => {
    const nouns = [...new Set(Object.keys(commands).map(nounOf))].filter((noun) => !shown.has(noun));
    for (const noun of nouns) shown.add(noun);
    return [topic, nouns.join(", ")] as const;
  });
}

export const mainHelp = (): string => `teatree turns a ticket into a merged pull request. New here? Try t3 demo.

Usage: t3 [OVERLAY] COMMAND [--json] [--help]

${summaries(leading)}

More commands, which t3 help --all describes:
${columns(nounsByTopic())}`;

export const fullHelp = (): string =>
  Object.entries(topics)
    .map(([topic, commands]) => `${topic}\n${summaries(Object.keys(commands))}`)
    .join("\n\n");

export const nounHelp = (noun: string): string =>
  `Usage: t3 ${noun} VERB [--json] [--help]\n\n${summaries(commandsOf(noun))}`;
