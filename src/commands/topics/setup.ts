import { entry } from "./entry.js";

// prettier-ignore
export const setup = {
  "demo": entry("Deliver a sample ticket in a scratch folder, with no key or network", () => import("../demo.js")),
  "init": entry("Write what t3 detects in this repository into an overlay", () => import("../init.js")),
  "doctor": entry("Check that everything a delivery needs is in place", () => import("../doctor.js")),
  "config list": entry("List every setting and where its value comes from", () => import("../config/list.js")),
  "config get": entry("Print one setting", () => import("../config/get.js")),
  "config set": entry("Change a setting, everywhere or for one overlay", () => import("../config/set.js")),
  "config unset": entry("Remove a setting's stored value", () => import("../config/unset.js")),
  "overlay add": entry("Register an overlay", () => import("../overlay/add.js")),
  "overlay list": entry("List the registered overlays", () => import("../overlay/list.js")),
  "overlay remove": entry("Forget an overlay, leaving its file", () => import("../overlay/remove.js")),
  "overlay run": entry("Run one of an overlay's own commands", () => import("../overlay/run.js")),
  "startoverlay": entry("Scaffold a TypeScript overlay", () => import("../startoverlay.js")),
  "update": entry("Update t3 and its overlays", () => import("../update.js")),
  "capabilities": entry("Describe every command, with its schemas and exit codes", () => import("../capabilities.js")),
};
