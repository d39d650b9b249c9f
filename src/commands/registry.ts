import type { Command } from "../runtime/command.js";

export interface Entry {
  summary: string;
  /** Loaded on use, so that help and every other command start quickly. */
  load(this: void): Promise<Command>;
}

const entry = (summary: string, module: () => Promise<{ command: Command }>): Entry => ({
  summary,
  load: async () => (await module()).command,
});

/** Every command, by name. Each surface derives what it offers from this. */
// prettier-ignore
export const registry: ReadonlyMap<string, Entry> = new Map(Object.entries({
  "deliver": entry("Take a ticket to a merged pull request", () => import("./deliver.js")),
  "status": entry("Show what needs you and what is in flight", () => import("./status.js")),
  "demo": entry("Deliver a sample ticket in a scratch folder, with no key or network", () => import("./demo.js")),
  "init": entry("Write what t3 detects in this repository into an overlay", () => import("./init.js")),
  "doctor": entry("Check that everything a delivery needs is in place", () => import("./doctor.js")),
  "capabilities": entry("Describe every command, with its schemas and exit codes", () => import("./capabilities.js")),

  "approvals list": entry("List what waits for your approval", () => import("./approvals/list.js")),
  "approvals show": entry("Show exactly what an approval covers", () => import("./approvals/show.js")),
  "approvals approve": entry("Approve it, once", () => import("./approvals/approve.js")),
  "approvals deny": entry("Deny it, and if you like send it back to the agent", () => import("./approvals/deny.js")),

  "questions list": entry("List the questions that wait for you", () => import("./questions/list.js")),
  "questions answer": entry("Answer a question", () => import("./questions/answer.js")),

  "ticket list": entry("List tickets, newest first", () => import("./ticket/list.js")),
  "ticket show": entry("Show a ticket with its timeline", () => import("./ticket/show.js")),
  "ticket add": entry("Record a ticket without starting on it", () => import("./ticket/add.js")),
  "ticket pause": entry("Stop work on a ticket until you deliver it again", () => import("./ticket/pause.js")),
  "ticket takeover": entry("Stop the agent and work in its worktree yourself", () => import("./ticket/takeover.js")),
  "ticket cancel": entry("End a ticket and close its pull requests, keeping its work", () => import("./ticket/cancel.js")),
  "ticket transition": entry("Make one move by hand", () => import("./ticket/transition.js")),

  "config list": entry("List every setting and where its value comes from", () => import("./config/list.js")),
  "config get": entry("Print one setting", () => import("./config/get.js")),
  "config set": entry("Change a setting, everywhere or for one overlay", () => import("./config/set.js")),
  "config unset": entry("Remove a setting's stored value", () => import("./config/unset.js")),

  "overlay add": entry("Register an overlay", () => import("./overlay/add.js")),
  "overlay list": entry("List the registered overlays", () => import("./overlay/list.js")),
  "overlay remove": entry("Forget an overlay, leaving its file", () => import("./overlay/remove.js")),
}));

/** Other spellings of a command's first word. */
export const aliases: ReadonlyMap<string, string> = new Map([["config_setting", "config"]]);

export const nounOf = (name: string): string => name.split(" ")[0] ?? name;

export const nouns = [...new Set([...registry.keys()].map(nounOf))];
