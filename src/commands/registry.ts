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
  "ticket clear": entry("Name the commits that may merge, once they are reviewed and green", () => import("./ticket/clear.js")),
  "ticket merge": entry("Merge a ticket's cleared commits, or list all that stands in the way", () => import("./ticket/merge.js")),
  "ticket transition": entry("Make one move by hand", () => import("./ticket/transition.js")),

  "review": entry("Have a cold review made of any pull request, or of a ticket", () => import("./review.js")),
  "push": entry("Push a branch through the hooks and the secret scan", () => import("./push.js")),
  "pr create": entry("Open a ticket's pull requests, through their gates", () => import("./pr/create.js")),
  "pr adopt": entry("Let t3 work on a pull request that it did not open", () => import("./pr/adopt.js")),
  "pr sweep": entry("Merge the base into t3's open pull requests, and check them again", () => import("./pr/sweep.js")),
  "followup sync": entry("Catch up with what happened on the forge without t3", () => import("./followup/sync.js")),

  "worker": entry("Move tickets along while nobody is watching", () => import("./worker/run.js")),
  "worker status": entry("Say whether a worker is running, and what it has to do", () => import("./worker/status.js")),
  "worker ensure": entry("Start a worker in the background", () => import("./worker/ensure.js")),
  "worker stop": entry("Stop the worker", () => import("./worker/stop.js")),
  "worker install": entry("Write a systemd user unit or a launchd agent for the worker", () => import("./worker/install.js")),
  "loop list": entry("List the loops, with when each ran and is next due", () => import("./loop/list.js")),
  "loop enable": entry("Turn a loop on", () => import("./loop/enable.js")),
  "loop disable": entry("Turn a loop off", () => import("./loop/disable.js")),
  "loop tick": entry("Run the loops once, now", () => import("./loop/tick.js")),
  "loop status": entry("Print the statusline", () => import("./loop/status.js")),
  "loop start": entry("Make sure that a worker is running the loops", () => import("./loop/start.js")),
  "tasks list": entry("List the tasks that are open or have failed", () => import("./tasks/list.js")),
  "tasks show": entry("Show a task, and why it waits or failed", () => import("./tasks/show.js")),
  "tasks retry": entry("Try a task again now", () => import("./tasks/retry.js")),
  "tasks cancel": entry("Cancel a task", () => import("./tasks/cancel.js")),
  "wip": entry("Show or set how many tickets the worker writes at once", () => import("./wip.js")),
  "cost": entry("Add up what agents have used this billing cycle", () => import("./cost.js")),
  "health": entry("Say green, yellow or red, and why", () => import("./health.js")),
  "checking": entry("Say what you missed", () => import("./checking.js")),
  "update": entry("Update t3 and its overlays", () => import("./update.js")),

  "identities list": entry("List the logins that count as you", () => import("./identities/list.js")),
  "identities seed": entry("Trust the accounts that your tokens belong to", () => import("./identities/seed.js")),
  "identities add": entry("Trust a login", () => import("./identities/add.js")),
  "identities remove": entry("Stop trusting a login", () => import("./identities/remove.js")),

  "workspace ticket": entry("Give a ticket its own worktrees, ports, databases and services", () => import("./workspace/ticket.js")),
  "workspace list": entry("List the workspaces on this machine", () => import("./workspace/list.js")),
  "workspace emit": entry("Report what each worktree holds that exists nowhere else", () => import("./workspace/emit.js")),
  "workspace salvage": entry("Save a workspace's unique work elsewhere, then remove it", () => import("./workspace/salvage.js")),
  "workspace clean": entry("Remove a ticket's workspace, keeping any unique work", () => import("./workspace/clean.js")),
  "workspace clean-all": entry("Remove every workspace that holds no unique work", () => import("./workspace/clean-all.js")),
  "workspace stop-idle": entry("Stop the services that nobody has used for a while", () => import("./workspace/stop-idle.js")),

  "worktree status": entry("Show a ticket's worktrees, databases and services", () => import("./worktree/status.js")),
  "worktree provision": entry("Make a ticket's worktrees, files, ports and databases", () => import("./worktree/provision.js")),
  "worktree start": entry("Start a ticket's services and wait until they are ready", () => import("./worktree/start.js")),
  "worktree stop": entry("Stop a ticket's services", () => import("./worktree/stop.js")),
  "worktree verify": entry("Probe a ticket's services", () => import("./worktree/verify.js")),
  "worktree logs": entry("Show or follow what a ticket's services print", () => import("./worktree/logs.js")),
  "worktree teardown": entry("Remove a ticket's worktrees, keeping any unique work", () => import("./workspace/clean.js")),

  "db refresh": entry("Make a ticket's databases anew from their template or dump", () => import("./db/refresh.js")),
  "run": entry("Run a service, the tests or any command in a ticket's environment", () => import("./run.js")),
  "e2e run": entry("Run the end-to-end tests against a ticket's own stack", () => import("./e2e/run.js")),
  "recover": entry("Find work that a crash or an outage left stranded", () => import("./recover.js")),

  "config list": entry("List every setting and where its value comes from", () => import("./config/list.js")),
  "config get": entry("Print one setting", () => import("./config/get.js")),
  "config set": entry("Change a setting, everywhere or for one overlay", () => import("./config/set.js")),
  "config unset": entry("Remove a setting's stored value", () => import("./config/unset.js")),

  "overlay add": entry("Register an overlay", () => import("./overlay/add.js")),
  "overlay list": entry("List the registered overlays", () => import("./overlay/list.js")),
  "overlay remove": entry("Forget an overlay, leaving its file", () => import("./overlay/remove.js")),
  "overlay run": entry("Run one of an overlay's own commands", () => import("./overlay/run.js")),
  "startoverlay": entry("Scaffold a TypeScript overlay", () => import("./startoverlay.js")),
}));

/** Other spellings of a command's first word. */
export const aliases: ReadonlyMap<string, string> = new Map([
  ["config_setting", "config"],
  ["loops", "loop"],
]);

export const nounOf = (name: string): string => name.split(" ")[0] ?? name;

export const nouns = [...new Set([...registry.keys()].map(nounOf))];
