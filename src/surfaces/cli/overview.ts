import { nounOf, registry, topics } from "../../commands/registry.js";

const leading = ["deliver", "status", "approvals list", "worker", "demo", "doctor"];

export function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`.trimEnd()).join("\n");
}

export const commandsOf = (noun: string): string[] => [...registry.keys()].filter((name) => nounOf(name) === noun);

const summaries = (names: readonly string[]) => columns(names.map((name) => [name, registry.get(name)?.summary ?? ""]));

const byTopic = () =>
  Object.entries(topics).map(
    ([topic, commands]) => [topic, [...new Set(Object.keys(commands).map(nounOf))].join(", ")] as const,
  );

export const mainHelp = (): string => `teatree turns a ticket into a merged pull request.

Usage: t3 [OVERLAY] COMMAND [--json] [--help]

${summaries(leading)}

${columns(byTopic())}

New here? Try t3 demo. Then, in your repository: t3 deliver ISSUE`;

export const nounHelp = (noun: string): string =>
  `Usage: t3 ${noun} VERB [--json] [--help]\n\n${summaries(commandsOf(noun))}`;
