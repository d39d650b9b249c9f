import { hasMerged, ticketName } from "../../../core/machines/ticket.js";
import { refused } from "../../../core/problems.js";
import { isTest } from "../../../core/quality/paths.js";
import type { SavedTicket } from "../../../core/scenarios.js";
import { listWorktrees } from "../../../store/worktrees.js";
import type { Job } from "../../job.js";
import { repoNamed } from "../../projects/project.js";
import { checkSoundness } from "./lanes.js";

/** Saves a merged ticket under its own name, once its checks are known to tell the change from no change. */
export async function saveScenario({ context, project, settings, ticket }: Job, checks: string[] | undefined) {
  const name = ticketName(ticket.id);
  const unfit = (why: string, next = "Choose another from t3 ticket list --state delivered") =>
    refused("unfit_for_scenario", `${name} cannot be a scenario: ${why}.`, next);
  if (!hasMerged(ticket.state)) throw unfit("it has not merged");
  if (ticket.text.fromStranger) throw unfit("its text is a stranger's, and a scenario is given to any runner");
  const changed = (await listWorktrees(context.store, ticket.id)).filter(({ head, base_sha }) => head !== base_sha);
  const [worktree] = changed;
  if (!worktree || changed.length > 1) throw unfit(`it changed ${changed.length} repositories, and a scenario has one`);

  const { base_sha: base, head } = worktree;
  const repo = repoNamed(project, worktree.repo);
  if (!(await repo.git.resolve(`${head}^{commit}`))) throw unfit("git no longer has its commits");
  const saved: SavedTicket = {
    repo: repo.name,
    text: ticket.text,
    plan: ticket.plan,
    base,
    head,
    tests: (await repo.git.changedFiles(base, head)).filter(isTest),
    checks: checks ?? ticket.options.checks ?? repo.commands.checks,
  };
  const { overlay } = project;
  const [fault] = await checkSoundness({ context, overlay, settings }, { name, title: ticket.title, saved });
  if (fault)
    throw unfit(
      fault.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, ""),
      `t3 eval save ${name} --check CMD names a check that passes only with the change.`,
    );

  // The branch has gone, and after a squash nothing else keeps its commits.
  const ref = `refs/teatree/scenarios/${head}`;
  if (!(await repo.git.resolve(ref))) await repo.git.createRef(ref, head);
  await context.store.write(async (tx) => {
    const definition = JSON.stringify(saved);
    await tx.db
      .insertInto("scenarios")
      .values({
        overlay: overlay.id,
        name,
        summary: ticket.title,
        ticket_id: ticket.id,
        created_at: tx.now,
        definition,
      })
      .onConflict((conflict) => conflict.columns(["overlay", "name"]).doUpdateSet({ definition }))
      .execute();
    await tx.log({ kind: "remark", ticket: ticket.id, message: "Saved as a scenario" });
  });
  return { scenario: name, tests: saved.tests, checks: saved.checks };
}
