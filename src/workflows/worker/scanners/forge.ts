import { hash } from "node:crypto";
import { ticketName } from "../../../core/machines/ticket.js";
import type { HostedForge, PullSummary } from "../../../core/ports/forge.js";
import { issueKey, parseIssueUrl } from "../../../core/remotes.js";
import type { Signal } from "../../../core/signals.js";
import { findTicketByKey } from "../../../store/tickets.js";
import { repoNamed } from "../../projects/project.js";
import type { Scanner } from "./scanner.js";

export const assignedIssues: Scanner = ({ context, day, eachHostedRepo }) =>
  eachHostedRepo(
    (settings) => settings.pick_up_assigned,
    async (repo, overlay) => {
      const forge = await repo.hostedForge();
      const signals: Signal[] = [];
      // Oldest first. One that has a ticket is never taken again, even if it stays open after the merge.
      for (const { url } of forge ? (await forge.listIssues({ assignee: await forge.whoami() })).toReversed() : []) {
        const address = parseIssueUrl(url);
        if (address && !(await findTicketByKey(context.store, issueKey(address))))
          signals.push({ kind: "issue_assigned", overlay, url, day });
      }
      return signals;
    },
  );

export const reviewRequests: Scanner = ({ eachHostedRepo }) =>
  eachHostedRepo(
    () => true,
    async (repo, overlay, { review_requested_prs: wanted }) => {
      const forge = await repo.hostedForge();
      if (!forge) return [];
      const me = await forge.whoami();
      const signals: Signal[] = [];
      for (const { number, url, title, head, draft } of await forge.listPulls({ reviewRequested: me })) {
        // Only GitHub withdraws the request once the review is in.
        const requestLingers = repo.hosting.kind === "hosted" && repo.hosting.forge.kind !== "github";
        const isDone = requestLingers && (await forge.listReviews(number)).some(({ author }) => author === me);
        if (!draft && !isDone) signals.push({ kind: "review_requested", overlay, url, title, head, wanted });
      }
      return signals;
    },
  );

/** Every read here has a stable URL, so on GitHub an unchanged pull request costs no quota. */
async function fingerprintOf(forge: HostedForge, number: number, open: readonly PullSummary[]): Promise<string> {
  const pull = await forge.readPull(number);
  const checks = pull.state === "open" ? await forge.readChecks(pull) : [];
  const { state, head, base, draft, mergeable, queued } = pull;
  const updatedAt = open.find((summary) => summary.number === number)?.updatedAt;
  const results = checks.map((check) => [check.name, check.state]);
  return hash("sha1", JSON.stringify([number, state, head, base, draft, mergeable, queued, updatedAt, results]));
}

export const myPulls: Scanner = async ({ context, open, part }) => {
  const pulls = await context.store.db
    .selectFrom("pull_requests")
    .innerJoin("tickets", "tickets.id", "ticket_id")
    .select(["ticket_id as ticket", "overlay", "pull_requests.repo", "number"])
    .where("tickets.state", "in", ["started", "coded", "tested", "reviewed", "shipped", "in_review"])
    .where("pull_requests.state", "!=", "merged")
    .where("url", "not like", "local:%")
    .execute();
  const listings = new Map<HostedForge, Promise<PullSummary[]>>();
  const signals = [];
  for (const { ticket, overlay, repo, number } of pulls) {
    const found = await part(ticketName(ticket), async () => {
      const forge = await repoNamed(await open(overlay), repo).hostedForge();
      if (!forge) return [];
      const listing = listings.get(forge) ?? forge.listPulls();
      listings.set(forge, listing);
      return [{ kind: "pull_changed", ticket, fingerprint: await fingerprintOf(forge, number, await listing) }];
    });
    signals.push(...found);
  }
  return signals;
};
