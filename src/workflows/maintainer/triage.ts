import { failed } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import type { Terms } from "../../core/ticket.js";
import { saveTriage } from "../../store/triages.js";
import { runAgent } from "../deliver/agent-run.js";
import type { Outcome } from "../deliver/step.js";
import { type Job, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { harmless } from "../publish/pull-text.js";
import { withReadingCopy } from "../workspace/reading-copy.js";
import { findSandbox } from "../workspace/sandbox.js";
import { caseOf } from "./cases.js";

/** A read-only run on a scratch copy of the base. Only its validated result decides, and never the issue's text. */
export async function triage(job: Job): Promise<Outcome> {
  const { context, project, ticket } = job;
  const { options } = ticket;
  const { triage: record } = await caseOf(job);

  const repo = repoNamed(project, ticket.repo);
  const base = await repo.base(options.base);
  const commit = { base: base.name, base_sha: base.sha, head: base.sha };
  const ran = await withReadingCopy(job, repo, commit, (checkout) =>
    runAgent(job, "triage", [checkout], [["The issue's number", String(record.issue)]]),
  );
  if ("waiting" in ran) return ran;

  const { issue, verdict, rationale, plan, reply, missing } = ran.result;
  if ((issue ?? record.issue) !== record.issue)
    throw failed(
      "bad_agent_result",
      `The triage of issue ${record.issue} gave a verdict on issue ${issue}, and was thrown away.`,
      `t3 maintainer retriage ${nameOf(job)}`,
    );
  const isDeclined = verdict === "declined";
  await context.store.write((tx) =>
    saveTriage(tx, {
      ...record,
      verdict,
      rationale,
      missing: missing ?? [],
      reply: isDeclined ? harmless(reply?.trim() || rationale) : null,
    }),
  );
  const builds = verdict === "easy" && (!ticket.text.fromStranger || (await findSandbox(context, job.settings)));
  const stage: Terms["stage"] = builds ? "build" : "wait";
  const caveat = verdict === "easy" && !builds ? ", but a stranger's issue stops at its plan with no sandbox" : "";
  const unaccepted = options.unaccepted && { ...options.unaccepted, stage };
  return {
    note: `Triaged as ${verdict}${caveat}: ${clip(oneLine(rationale), 500)}`,
    changes: { plan: plan?.trim() || (isDeclined ? null : rationale), options: { ...options, unaccepted } },
  };
}
