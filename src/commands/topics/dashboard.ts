import { entry } from "./entry.js";

// prettier-ignore
export const dashboard = {
  "admin": entry("Open the dashboard in a browser", () => import("../admin.js")),
  "activity": entry("List the latest events, newest first", () => import("../activity.js")),
  "ticket output": entry("Show what a ticket's agent has said and done", () => import("../ticket/output.js")),
};

// prettier-ignore
export const prompts = {
  "prompts list": entry("List your reusable prompts", () => import("../prompts/list.js")),
  "prompts render": entry("Print a prompt with its parameters filled in", () => import("../prompts/render.js")),
  "prompts show": entry("Show a prompt, its versions and what changed", () => import("../prompts/show.js")),
  "prompts save": entry("Write a prompt, or a new version of one", () => import("../prompts/save.js")),
  "prompts delete": entry("Delete a prompt", () => import("../prompts/delete.js")),
};
