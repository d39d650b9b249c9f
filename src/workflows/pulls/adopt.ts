import { refused } from "../../core/problems.js";
import { shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { recordPull } from "../../store/pull-requests.js";
import { addTicket, findTicketByKey, moveTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { listWorktrees, updateWorktree } from "../../store/worktrees.js";
import type { Job } from "../job.js";
import { openWorkspace } from "../workspace/provision.js";
import { layOutWorkspace, withNeeds } from "../workspace/scope.js";
import { type LocatedPull, ticketFromPull, ticketOfPull } from "./locate.js";

/** Refuses a pull request whose branch t3 could not work on safely. Gives where it starts and where it leaves the base. */
async function vet({ repo, pull }: LocatedPull): Promise<{ head: string; base_sha: string }> {
  const no = (why: string, next: string) => refused("cannot_adopt", `Cannot adopt ${pull.url}: ${why}.`, next);
  if (pull.state !== "open") throw no(`it is ${pull.state}`, "Reopen it first.");
  if (pull.fromFork) throw no("its branch is in a fork, which t3 cannot push to", `t3 review ${pull.url} reviews it.`);
  if (!/^\w[\w./+#@-]*$/.test(pull.branch))
    throw no("its branch has an unusual name", "Rename the branch with letters, digits and dashes.");
  if (await repo.isProtected(pull.branch))
    throw no(`${pull.branch} is a base or protected branch`, "Open it from a branch of its own.");

  const head = await repo.fetch(pull.branch);
  const baseTip = await repo.fetch(pull.base);
  const base_sha = head && baseTip && (await repo.git.mergeBase(head, baseTip));
  if (!head || !base_sha)
    throw no(`git cannot relate it to ${pull.base}`, "If the clone is shallow, run git fetch --unshallow.");
  const local = await repo.git.resolve(`refs/heads/${pull.branch}`);
  if (local && !(await repo.git.isAncestor(local, head)))
    throw no(`your own ${pull.branch} has commits that are not in it`, `t3 push --branch ${shellWord(pull.branch)}`);
  const checkout = await repo.git.checkoutOf(pull.branch);
  if (checkout)
    throw no(
      `${pull.branch} is checked out in ${checkout}`,
      "Switch that checkout to another branch, so that t3 can give this one a worktree.",
    );
  if (local && local !== head) await repo.git.advanceBranch(pull.branch, local, head);
  return { head, base_sha };
}

/** Makes a ticket of somebody's open pull request. From here it is checked, reviewed and merged like any other. */
export async function adoptPull(context: Context, located: LocatedPull): Promise<number> {
  const { project, repo, pull } = located;
  const known = await ticketOfPull(context, pull.url);
  if (known) return known.id;
  const draft = await ticketFromPull(located, located.key);
  const ticket = await findTicketByKey(context.store, draft.key);
  // An earlier attempt that failed in setup has made the worktree already.
  const start = ticket?.dir ? undefined : await vet(located);

  const added = await context.store.write(async (tx) => {
    const { id } = await addTicket(tx, draft);
    await updateTicket(tx, id, { branch: pull.branch, options: { adopted: true, repos: [repo.name] } });
    return readTicket(tx, id);
  });
  const job: Job = { context, project, ticket: added, settings: await readSettings(context, project.overlay.id) };
  job.ticket = await layOutWorkspace(job, withNeeds(project, [repo.name]));
  await context.store.write(async (tx) => {
    const worktree = (await listWorktrees(tx, added.id)).find((row) => row.repo === repo.name);
    if (worktree && start) await updateWorktree(tx, worktree.id, { ...start, base: pull.base });
  });
  await openWorkspace(job);
  await context.store.write(async (tx) => {
    await recordPull(tx, added.id, repo.name, pull);
    await moveTicket(tx, added.id, "code_direct", `Adopted ${pull.url}`);
  });
  return added.id;
}
