import { nounOf, nouns, registry } from "../../commands/registry.js";

const leading = ["deliver", "status", "approvals list", "worker", "demo", "doctor"];

/** Every other first word, by what it is for. One that is not named here is listed last. */
const topics: Record<string, string> = {
  Tickets: "ticket approvals questions checking cost",
  Merging: "review pr push followup identities",
  Workspaces: "workspace worktree run db e2e recover",
  Unattended: "worker loop tasks wip health",
  Setup: "init config overlay startoverlay update",
};

export function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`.trimEnd()).join("\n");
}

export const commandsOf = (noun: string): string[] => [...registry.keys()].filter((name) => nounOf(name) === noun);

const summaries = (names: readonly string[]) => columns(names.map((name) => [name, registry.get(name)?.summary ?? ""]));

function byTopic(): [string, string][] {
  const named = [...leading, ...Object.values(topics)].flatMap((words) => words.split(" "));
  const others = nouns.filter((noun) => !named.includes(noun)).join(" ");
  return Object.entries({ ...topics, More: others }).map(([topic, words]) => [topic, words.replaceAll(" ", ", ")]);
}

export const mainHelp = (): string => `teatree turns a ticket into a merged pull request.

Usage: t3 [OVERLAY] COMMAND [--json] [--help]

${summaries(leading)}

${columns(byTopic())}

New here? Try t3 demo. Then, in your repository: t3 deliver ISSUE`;

export const nounHelp = (noun: string): string =>
  `Usage: t3 ${noun} VERB [--json] [--help]\n\n${summaries(commandsOf(noun))}`;
