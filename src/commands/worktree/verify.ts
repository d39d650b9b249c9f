import { Failure } from "../../core/problems.js";
import { nameOf } from "../../workflows/job.js";
import { verifyServices } from "../../workflows/services/stack.js";
import { lookAtWorkspace } from "../../workflows/workspace/checkout.js";
import { workspaceStep } from "./shape.js";

export const command = workspaceStep(
  "It fails if any does not answer, and corrects the worktrees' states.",
  async (job) => {
    const next = `t3 worktree logs ${nameOf(job)}, then t3 worktree start ${nameOf(job)}`;
    const problems = (await verifyServices(job, await lookAtWorkspace(job))).flatMap(({ name, problem }) =>
      problem ? { code: "service_not_ready", message: `The service ${name} is not ready: ${problem}.`, next } : [],
    );
    if (problems.length > 0) throw new Failure("failed", problems);
  },
);
