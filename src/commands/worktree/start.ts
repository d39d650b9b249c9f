import { startServices } from "../../workflows/services/stack.js";
import { openWorkspace } from "../../workflows/workspace/provision.js";
import { workspaceStep } from "./shape.js";

export const command = workspaceStep(
  "They keep running after it returns. Those started before the latest commit are restarted.",
  async (job) => startServices(job, await openWorkspace(job, { anyBranch: true })),
);
