import { provisionWorkspace } from "../../workflows/workspace/provision.js";
import { workspaceStep } from "./shape.js";

export const command = workspaceStep(
  "It does only what is missing, and never overwrites a file that you have edited.",
  provisionWorkspace,
);
