import type { PullText } from "../../core/ports/forge.js";
import { clip, inert, oneLine } from "../../core/text.js";
import { listPullRequests } from "../../store/pull-requests.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";
import type { Checkout } from "../workspace/checkout.js";
import { passedChecks } from "../deliver/checks.js";
import { pullTemplate } from "./pull-rules.js";

const MAX_SUMMARY = 20_000;
const JOINER = "\u2060";

/** Text that reads the same but mentions nobody and closes no issue. Code is left alone, as forges leave it. */
export const harmless = (text: string): string =>
  inert(text).replace(
    /(```[^]*?```|`[^`\n]+`)|(?<![a-z\d])(?:@|&#0*64;|&#x0*40;|&commat;)(?=\w)|\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)(?=:?\s+(?:\S*[#!]\d|https?:))/gi,
    (match, code?: string) => code ?? match.replace(/^(&.*;|.)/, `$&${JOINER}`),
  );

function issueLink({ ticket, project }: Job, { repo }: Checkout): string | undefined {
  if (ticket.issue === null) return undefined;
  if (repo.name === ticket.repo) return `Closes #${ticket.issue}`;
  const [home, here] = [repoNamed(project, ticket.repo).hosting, repo.hosting];
  const sameForge = home.kind === "hosted" && here.kind === "hosted" && home.forge.url === here.forge.url;
  return sameForge ? `Closes ${home.forge.repo}#${ticket.issue}` : `For ${ticket.source}`;
}

async function companions({ context, ticket, project }: Job, { repo }: Checkout): Promise<string | undefined> {
  const pulls = (await listPullRequests(context.store, ticket.id)).filter(({ state }) => state !== "closed");
  const inOrder = project.repos.flatMap(({ name }) => pulls.findLast((pull) => pull.repo === name) ?? []);
  if (!inOrder.some((pull) => pull.repo !== repo.name)) return undefined;
  return [
    "These merge together, in this order:",
    ...inOrder.map((pull) => `- ${pull.repo === repo.name ? "this one" : pull.url}`),
  ].join("\n");
}

/** The repository's template follows a description that was not written in it, for a person to fill in. */
function withTemplate(description: string, template: string | undefined): string {
  const headings = template?.match(/^#+ .+$/gm) ?? template?.split("\n", 1) ?? [];
  return !template || headings.some((heading) => description.includes(heading.trim()))
    ? description
    : `${description}\n\n${template}`.trim();
}

/** The title and description of a change's pull request, and of the commit that merges it. */
export async function pullText(job: Job, checkout: Checkout): Promise<PullText> {
  const { title, words, options, text } = job.ticket;
  if (options.adopted) return { title: words.byPerson?.title ?? title, body: words.byPerson?.body ?? text.body };
  const checks = await passedChecks(job, checkout);
  const parts = [
    words.byPerson?.body ?? withTemplate(harmless(clip(words.summary ?? "", MAX_SUMMARY)), pullTemplate(checkout.repo)),
    checks.length > 0 && `Checked with ${checks.map((check) => `\`${check}\``).join(", ")}.`,
    await companions(job, checkout),
    issueLink(job, checkout),
  ];
  return {
    title: words.byPerson?.title ?? harmless(oneLine(words.title ?? title)),
    body: parts.filter(Boolean).join("\n\n"),
  };
}
