import { entry } from "./entry.js";

// prettier-ignore
export const merging = {
  "review": entry("Have a cold review made of any pull request, or of a ticket", () => import("../review.js")),
  "pr create": entry("Open a ticket's pull requests, through their gates", () => import("../pr/create.js")),
  "pr adopt": entry("Let t3 work on a pull request that it did not open", () => import("../pr/adopt.js")),
  "pr sweep": entry("Merge the base into t3's open pull requests, and check them again", () => import("../pr/sweep.js")),
  "push": entry("Push a branch through the hooks and the leak gates", () => import("../push.js")),
  "followup sync": entry("Catch up with what happened on the forge without t3", () => import("../followup/sync.js")),
  "identities list": entry("List the logins that count as you", () => import("../identities/list.js")),
  "identities seed": entry("Trust the accounts that your tokens belong to", () => import("../identities/seed.js")),
  "identities add": entry("Trust a login", () => import("../identities/add.js")),
  "identities remove": entry("Stop trusting a login", () => import("../identities/remove.js")),
};
