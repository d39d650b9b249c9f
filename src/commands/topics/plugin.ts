import { entry } from "./entry.js";

// prettier-ignore
export const plugin = {
  "setup": entry("Install the Claude Code plugin and the statusline", () => import("../setup.js")),
  "doctor check": entry("Check the plugin, its guard and its skills", () => import("../doctor/check.js")),
  "agent": entry("Open Claude Code on a ticket, with a phase's skills loaded", () => import("../open-agent.js")),
  "goal set": entry("Keep a conversation working until a check passes", () => import("../goal/set.js")),
  "goal list": entry("List the standing goals", () => import("../goal/list.js")),
  "goal clear": entry("Drop a goal", () => import("../goal/clear.js")),
  "handover": entry("Pass the work in hand to another conversation or runtime", () => import("../handover/give.js")),
  "handover list": entry("List the handovers that nobody has taken", () => import("../handover/list.js")),
  "handover take": entry("Take a handover, and print it", () => import("../handover/take.js")),
  "mcp serve": entry("Serve searches, gated writes or the workspace tools over MCP", () => import("../mcp/serve.js")),
};
