import { entry } from "./entry.js";

// prettier-ignore
export const learning = {
  "dream run": entry("Merge, link and decay memories, and raise recurring gaps", () => import("../dream/run.js")),
  "dream tick": entry("Do the same if it is on, and today's pass is due", () => import("../dream/tick.js")),
  "dream undo": entry("Put the memories back as they were before the last pass", () => import("../dream/undo.js")),
  "jobs list": entry("List the scheduled jobs, and whether each is due", () => import("../jobs/list.js")),
  "jobs run": entry("Run a scheduled job now", () => import("../jobs/run.js")),
  "contribute": entry("Send general skill changes upstream, once you have seen them", () => import("../contribute/send.js")),
  "contribute suggest": entry("Suggest a paragraph for one of the overlay's skills", () => import("../contribute/suggest.js")),
};
