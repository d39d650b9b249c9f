import { entry } from "./entry.js";

// prettier-ignore
export const tickets = {
  "deliver": entry("Take a ticket to a merged pull request", () => import("../deliver.js")),
  "status": entry("Show what needs you and what is in flight", () => import("../status.js")),
  "ticket list": entry("List tickets, newest first", () => import("../ticket/list.js")),
  "ticket show": entry("Show a ticket with its timeline", () => import("../ticket/show.js")),
  "ticket add": entry("Record a ticket without starting on it", () => import("../ticket/add.js")),
  "ticket pause": entry("Stop work on a ticket until you deliver it again", () => import("../ticket/pause.js")),
  "ticket takeover": entry("Stop the agent and work in its worktree yourself", () => import("../ticket/takeover.js")),
  "ticket cancel": entry("End a ticket and close its pull requests, keeping its work", () => import("../ticket/cancel.js")),
  "ticket clear": entry("Name the commits that may merge, once they are reviewed and green", () => import("../ticket/clear.js")),
  "ticket merge": entry("Merge a ticket's cleared commits, or list all that stands in the way", () => import("../ticket/merge.js")),
  "ticket transition": entry("Make one move by hand", () => import("../ticket/transition.js")),
  "approvals list": entry("List what waits for your approval", () => import("../approvals/list.js")),
  "approvals show": entry("Show exactly what an approval covers", () => import("../approvals/show.js")),
  "approvals approve": entry("Approve it, once", () => import("../approvals/approve.js")),
  "approvals deny": entry("Deny it, and if you like send it back to the agent", () => import("../approvals/deny.js")),
  "questions list": entry("List the questions that wait for you", () => import("../questions/list.js")),
  "questions answer": entry("Answer a question", () => import("../questions/answer.js")),
  "questions dismiss": entry("Leave a question unanswered", () => import("../questions/dismiss.js")),
  "checking": entry("Say what you missed", () => import("../checking.js")),
  "cost": entry("Add up what agents have used this billing cycle", () => import("../cost.js")),
};
