import { hasMerged, isFinished } from "../../core/machines/ticket.js";
import { hasCode } from "../../core/problems.js";
import { issueKey, parseIssueUrl, repoPage } from "../../core/remotes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { findTicketByKey } from "../../store/tickets.js";
import { type Job, nameOf } from "../job.js";
import { repoNamed } from "../projects/project.js";

const MAX_BLOCKERS = 20;

const REFERENCE = String.raw`(?:https?://[^\s,;)>\]]{0,500}\d|[\w./-]{0,200}#\d+|T\d+\b)`;
/** Commas, "and", and the marks of Markdown's lists and links. */
const SEPARATOR = String.raw`(?:[\s,&*<>()[\]-]|\band\b|(?<=\[)x){0,20}`;
const CLAUSE = new RegExp(String.raw`\b(?:blocked[ -]by|depends on)[*_]*:?[*_]*((?:${SEPARATOR}${REFERENCE})+)`, "gi");

/** What follows "blocked by" or "depends on" in a ticket's text: issue numbers, issue URLs and tickets. */
export function namedBlockers(text: string): string[] {
  // Case matters here, because t3 is a program and T3 a ticket.
  const named = [...text.matchAll(CLAUSE)].flatMap(([, list = ""]) => list.match(new RegExp(REFERENCE, "g")) ?? []);
  return [...new Set(named)].slice(0, MAX_BLOCKERS);
}

function addressOf({ project, ticket }: Job, reference: string) {
  const { hosting } = repoNamed(project, ticket.repo);
  const [, repo, number] = /^([\w./-]*)#(\d+)$/.exec(reference) ?? [];
  if (!number) return parseIssueUrl(reference);
  return hosting.kind === "hosted"
    ? { page: repoPage({ ...hosting.forge, repo: repo || hosting.forge.repo }), number: Number(number) }
    : undefined;
}

/** `unknown` is what to believe of an issue outside the overlay's repositories, which t3 cannot look at. */
async function stillBlocks(job: Job, reference: string, unknown: boolean): Promise<boolean> {
  const { context, project, ticket } = job;
  const id = /^T(\d{1,9})$/.exec(reference)?.[1];
  const address = id ? undefined : addressOf(job, reference);
  const blocker = id
    ? await context.store.db.selectFrom("tickets").selectAll().where("id", "=", Number(id)).executeTakeFirst()
    : address && (await findTicketByKey(context.store, issueKey(address)));
  // An issue can stay open after its work has merged.
  if (blocker && (blocker.id === ticket.id || hasMerged(blocker.state))) return false;
  if (!address) return Boolean(blocker && !isFinished(blocker.state));

  const forge = await project.repos
    .find(({ hosting }) => hosting.kind === "hosted" && repoPage(hosting.forge) === address.page)
    ?.hostedForge();
  try {
    return forge ? (await forge.readIssue(address.number)).open : unknown;
  } catch (error) {
    if (forge && hasCode(error, "not_an_issue")) return (await forge.readPull(address.number)).state === "open";
    if (hasCode(error, "forge_not_found")) return false;
    throw error;
  }
}

/** Parks a ticket until those that it depends on are done, so that its branch starts from a base that has them. */
export async function awaitBlockers(job: Job): Promise<Parked | undefined> {
  const { context, project, settings, ticket } = job;
  const forge = ticket.issue === null ? undefined : await repoNamed(project, ticket.repo).hostedForge();
  const blocking = [];
  for (const { url } of forge ? await forge.blockedBy(ticket.issue ?? 0) : [])
    if (await stillBlocks(job, url, true)) blocking.push(url);
  for (const reference of namedBlockers(ticket.text.body))
    if (await stillBlocks(job, reference, false)) blocking.push(reference);
  if (blocking.length === 0) return undefined;
  const next = `It starts by itself under the worker. t3 ticket transition ${nameOf(job)} scope starts it regardless.`;
  return {
    waiting: { kind: "blocked", id: null, message: `${nameOf(job)} is blocked by ${blocking.join(", ")}`, next },
    wakeAt: context.now() + settings.loop_cadence_seconds * 1000,
  };
}
