import { entry } from "./entry.js";

// prettier-ignore
export const experiments = {
  stats: entry("Show lead time, first-pass rate, rework and cost by runner and model", () => import("../stats.js")),
  "directive capture": entry("Record how t3 should behave, in your own words", () => import("../directive/capture.js")),
  "directive list": entry("List the directives", () => import("../directive/list.js")),
  "directive status": entry("Show what a directive is taken to mean, and where it stands", () => import("../directive/status.js")),
  "directive history": entry("Show every decision about a directive", () => import("../directive/history.js")),
  "directive tick": entry("Interpret, apply and measure the open directives", () => import("../directive/tick.js")),
  "directive resolve-revert": entry("Close a directive or an experiment that was not kept", () => import("../directive/resolve-revert.js")),
  "outer status": entry("Show the latest experiment, and what holds up the next", () => import("../outer/status.js")),
  "outer history": entry("Show every decision about an experiment", () => import("../outer/history.js")),
  "outer tick": entry("Propose, apply or measure an experiment", () => import("../outer/tick.js")),
  "eval run": entry("Grade skills and prompts on recorded or live runs", () => import("../eval/run.js")),
  "eval coverage": entry("Show which skills have scenarios", () => import("../eval/coverage.js")),
  "eval save": entry("Keep a delivered ticket as a scenario", () => import("../eval/save.js")),
};
