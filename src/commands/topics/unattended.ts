import { entry } from "./entry.js";

// prettier-ignore
export const unattended = {
  "worker": entry("Move tickets along while nobody is watching", () => import("../worker/run.js")),
  "worker status": entry("Say which workers are running, and what they have to do", () => import("../worker/status.js")),
  "worker ensure": entry("Start a worker in the background", () => import("../worker/ensure.js")),
  "worker stop": entry("Stop the worker", () => import("../worker/stop.js")),
  "worker forget": entry("Forget a machine that has gone for good", () => import("../worker/forget.js")),
  "worker install": entry("Write a systemd user unit or a launchd agent for the worker", () => import("../worker/install.js")),
  "loop list": entry("List the loops, with when each ran and is next due", () => import("../loop/list.js")),
  "loop enable": entry("Turn a loop on", () => import("../loop/enable.js")),
  "loop disable": entry("Turn a loop off", () => import("../loop/disable.js")),
  "loop tick": entry("Run the loops once, now", () => import("../loop/tick.js")),
  "loop status": entry("Print the statusline", () => import("../loop/status.js")),
  "loop start": entry("Make sure that a worker is running the loops", () => import("../loop/start.js")),
  "tasks list": entry("List the tasks that are open or have failed", () => import("../tasks/list.js")),
  "tasks show": entry("Show a task, and why it waits or failed", () => import("../tasks/show.js")),
  "tasks retry": entry("Try a task again now", () => import("../tasks/retry.js")),
  "tasks cancel": entry("Cancel a task", () => import("../tasks/cancel.js")),
  "wip": entry("Show or set how many tickets the worker writes at once", () => import("../wip.js")),
  "health": entry("Say green, yellow or red, and why", () => import("../health.js")),
};
