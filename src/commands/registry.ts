import { agent } from "./topics/agent.js";
import { dashboard, prompts } from "./topics/dashboard.js";
import type { Entry } from "./topics/entry.js";
import { experiments } from "./topics/experiments.js";
import { gates } from "./topics/gates.js";
import { graph } from "./topics/graph.js";
import { learning } from "./topics/learning.js";
import { maintainer } from "./topics/maintainer.js";
import { merging } from "./topics/merging.js";
import { notion } from "./topics/notion.js";
import { plugin } from "./topics/plugin.js";
import { posts } from "./topics/posts.js";
import { setup } from "./topics/setup.js";
import { slack } from "./topics/slack.js";
import { store } from "./topics/store.js";
import { terminal } from "./topics/terminal.js";
import { tickets } from "./topics/tickets.js";
import { unattended } from "./topics/unattended.js";
import { workspaces } from "./topics/workspaces.js";

/** The commands, grouped as help shows them. */
export const topics: Record<string, Record<string, Entry>> = {
  Tickets: { ...tickets, ...dashboard },
  Merging: merging,
  Gates: gates,
  Workspaces: workspaces,
  Unattended: { ...unattended, ...maintainer },
  "In your name": { ...posts, ...slack, ...notion },
  Agent: { ...agent, ...graph },
  Learning: { ...learning, ...experiments },
  "Claude Code": { ...plugin, ...prompts },
  Terminal: terminal,
  Setup: { ...setup, ...store },
};

/** Every command, by name. Each surface derives what it offers from this. */
export const registry: ReadonlyMap<string, Entry> = new Map(
  Object.values(topics).flatMap((commands) => Object.entries(commands)),
);

/** Other spellings of a command's first word. */
export const aliases: ReadonlyMap<string, string> = new Map([
  ["config_setting", "config"],
  ["graphqlite", "graph"],
  ["loops", "loop"],
]);

export const nounOf = (name: string): string => name.split(" ")[0] ?? name;

export const nouns = [...new Set([...registry.keys()].map(nounOf))];
