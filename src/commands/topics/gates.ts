import { entry } from "./entry.js";

// prettier-ignore
export const gates = {
  "fast-push": entry("Commit, push and open a draft, through the leak gates alone", () => import("../fast-push.js")),
  "banned-terms scan-tree": entry("Look for banned brands and terms in every tracked file", () => import("../banned-terms/scan-tree.js")),
  "mutation run": entry("Mutate the safety modules that the diff touches, to measure their tests", () => import("../mutation/run.js")),
  "hook list": entry("List the portable quality gates", () => import("../hook/list.js")),
  "hook run": entry("Run a quality gate on files", () => import("../hook/run.js")),
};
