import { entry } from "./entry.js";

// prettier-ignore
export const terminal = {
  "tui": entry("Talk to the built-in agent, and approve its edits as they come", () => import("../tui.js")),
  "ui": entry("Browse every command, fill in its flags and run it", () => import("../ui.js")),
  "completion": entry("Print the script that makes Tab work in bash, zsh or fish", () => import("../completion/script.js")),
  "completion suggest": entry("List what may come next in a command line; that script calls this", () => import("../completion/suggest.js")),
};
