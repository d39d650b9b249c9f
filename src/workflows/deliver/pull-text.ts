import type { PullText } from "../../core/ports/forge.js";
import { clip, inert } from "../../core/text.js";
import { listRuns } from "../../store/runs.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";
import type { Checkout } from "../workspace/checkout.js";
import { passedChecks } from "./checks.js";

const MAX_SUMMARY = 20_000;
const JOINER = "\u2060";

/** Text that reads the same but mentions nobody and closes no issue. Code is left alone, as forges leave it. */
export const harmless = (text: string): string =>
  inert(text).replace(
    /(```[^]*?```|`[^`\n]+`)|(?<!\w)@(?=\w)|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?=:?\s+(?:\S*[#!]\d|https?:))/gi,
    (match, code?: string) => code ?? match.charAt(0) + JOINER + match.slice(1),
  );

function issueLink({ ticket, project }: Job, { repo }: Checkout): string | undefined {
  if (ticket.issue === null) return undefined;
  if (repo.name === ticket.repo) return `Closes #${ticket.issue}`;
  const [home, here] = [repoNamed(project, ticket.repo).hosting, repo.hosting];
  const sameForge = home.kind === "hosted" && here.kind === "hosted" && home.forge.url === here.forge.url;
  return sameForge ? `Closes ${home.forge.repo}#${ticket.issue}` : `For ${ticket.source}`;
}

/** The title and description of a change's pull request, and of the commit that merges it. */
export async function pullText(job: Job, checkout: Checkout): Promise<PullText> {
  const { context, ticket } = job;
  const summary = (await listRuns(context.store, ticket.id)).findLast(
    (run) => run.phase === "code" && run.summary,
  )?.summary;
  const checks = await passedChecks(job, checkout);
  const parts = [
    summary && harmless(clip(summary, MAX_SUMMARY)),
    checks.length > 0 && `Checked with ${checks.map((check) => `\`${check}\``).join(", ")}.`,
    issueLink(job, checkout),
  ];
  return { title: harmless(ticket.title), body: parts.filter(Boolean).join("\n\n") };
}
