import type { EvidenceKind, TicketFacts } from "../core/evidence.js";
import { listPullRequests } from "./pull-requests.js";
import type { Evidence, Ticket } from "./schema.js";
import type { Reader, Transaction } from "./store.js";
import { listWorktrees } from "./worktrees.js";

export interface Commit {
  ticket_id: number;
  repo: string;
  head: string;
}

export interface Finding {
  passed: boolean;
  /** One line for the timeline. */
  message: string;
  detail?: string | undefined;
  run?: number | null | undefined;
  origin?: string | undefined;
}

export async function recordEvidence(tx: Transaction, commit: Commit, kind: EvidenceKind, finding: Finding) {
  const { ticket_id, repo, head: sha } = commit;
  const { passed, message, detail = "", run, origin = sha } = finding;
  const row = { ticket_id, repo, kind, sha, origin, detail, run_id: run, passed: Number(passed) };
  await tx.db
    .insertInto("evidence")
    .values({ ...row, actor: tx.actor, at: tx.now })
    .execute();
  await tx.log({
    kind: `evidence.${kind}`,
    ticket: ticket_id,
    run: run ?? undefined,
    message,
    data: { repo, sha, passed },
  });
}

/** The newest finding stands: a failure after a pass cancels the pass. */
export const latestEvidence = ({ db }: Reader, commit: Commit, kind: EvidenceKind): Promise<Evidence | undefined> =>
  db
    .selectFrom("evidence")
    .selectAll()
    .where((eb) => eb.and({ ticket_id: commit.ticket_id, repo: commit.repo, sha: commit.head, kind }))
    .orderBy("id", "desc")
    .executeTakeFirst();

/** The kinds of evidence that stand in a commit's favour. */
export async function passedAt({ db }: Reader, commit: Commit): Promise<Set<EvidenceKind>> {
  const rows = await db
    .selectFrom("evidence")
    .select(["kind", "passed"])
    .where((eb) => eb.and({ ticket_id: commit.ticket_id, repo: commit.repo, sha: commit.head }))
    .orderBy("id")
    .execute();
  const latest = new Map(rows.map(({ kind, passed }) => [kind, passed]));
  return new Set([...latest].filter(([, passed]) => passed).map(([kind]) => kind));
}

export async function readTicketFacts(reader: Reader, ticket: Ticket): Promise<TicketFacts> {
  const worktrees = await listWorktrees(reader, ticket.id);
  const pulls = (await listPullRequests(reader, ticket.id)).filter(
    ({ state }) => state !== "merged" && state !== "closed",
  );
  const changes = [];
  for (const worktree of worktrees.filter(({ head, base_sha }) => head !== base_sha)) {
    const { repo, head } = worktree;
    const passed = await passedAt(reader, worktree);
    const published = pulls.some((pull) => pull.repo === repo && pull.head === head);
    if (!passed.has("merge")) changes.push({ repo, head, passed, published });
  }
  const logged = await reader.db
    .selectFrom("events")
    .select("kind")
    .where("ticket_id", "=", ticket.id)
    .where("kind", "in", ["evidence.merge", "retro"])
    .execute();
  return {
    // One that was taken from a lost machine is made again by the machine that runs the next step.
    provisioned: worktrees.length > 0 && worktrees.every(({ state, machine }) => state !== "created" || machine === ""),
    planned: Boolean(ticket.plan),
    changes,
    landed: logged.some(({ kind }) => kind === "evidence.merge"),
    retrospected: logged.some(({ kind }) => kind === "retro"),
  };
}
