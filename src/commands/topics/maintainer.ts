import { entry } from "./entry.js";

// prettier-ignore
export const maintainer = {
  "maintainer init": entry("Give this repository a .t3x/maintainer.json", () => import("../maintainer/init.js")),
  "maintainer tick": entry("Poll for new issues, and triage and work them now", () => import("../maintainer/tick.js")),
  "maintainer status": entry("Say which repositories are on, and how near the caps are", () => import("../maintainer/status.js")),
  "maintainer list": entry("List the issues that it has taken", () => import("../maintainer/list.js")),
  "maintainer show": entry("Show an issue's rationale, and its plan, diff or reply", () => import("../maintainer/show.js")),
  "maintainer accept": entry("Hand an issue's work to the usual delivery", () => import("../maintainer/accept.js")),
  "maintainer reject": entry("Discard an issue's work", () => import("../maintainer/reject.js")),
  "maintainer retriage": entry("Triage an issue again", () => import("../maintainer/retriage.js")),
  "maintainer work": entry("Take one issue now", () => import("../maintainer/work.js")),
};
