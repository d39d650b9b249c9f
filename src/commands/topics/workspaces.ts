import { entry } from "./entry.js";

// prettier-ignore
export const workspaces = {
  "workspace ticket": entry("Give a ticket its own worktrees, ports, databases and services", () => import("../workspace/ticket.js")),
  "workspace list": entry("List the workspaces on this machine", () => import("../workspace/list.js")),
  "workspace emit": entry("Report what each worktree holds that exists nowhere else", () => import("../workspace/emit.js")),
  "workspace salvage": entry("Save a workspace's unique work elsewhere, then remove it", () => import("../workspace/salvage.js")),
  "workspace clean": entry("Remove a ticket's workspace, keeping any unique work", () => import("../workspace/clean.js")),
  "workspace clean-all": entry("Remove every workspace that holds no unique work", () => import("../workspace/clean-all.js")),
  "workspace stop-idle": entry("Stop the services that nobody has used for a while", () => import("../workspace/stop-idle.js")),
  "worktree status": entry("Show a ticket's worktrees, databases and services", () => import("../worktree/status.js")),
  "worktree provision": entry("Make a ticket's worktrees, files, ports and databases", () => import("../worktree/provision.js")),
  "worktree start": entry("Start a ticket's services and wait until they are ready", () => import("../worktree/start.js")),
  "worktree stop": entry("Stop a ticket's services", () => import("../worktree/stop.js")),
  "worktree verify": entry("Probe a ticket's services", () => import("../worktree/verify.js")),
  "worktree logs": entry("Show or follow what a ticket's services print", () => import("../worktree/logs.js")),
  "worktree teardown": entry("Remove a ticket's worktrees, keeping any unique work", () => import("../workspace/clean.js")),
  "run": entry("Run a service, the tests or any command in a ticket's environment", () => import("../run.js")),
  "db refresh": entry("Make a ticket's databases anew from their template or dump", () => import("../db/refresh.js")),
  "e2e run": entry("Run the end-to-end tests against a ticket's own stack", () => import("../e2e/run.js")),
  "recover": entry("Find work that a crash or an outage left stranded", () => import("../recover.js")),
};
