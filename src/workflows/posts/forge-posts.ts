import type { HostedForge, NewReview, Target } from "../../core/ports/forge.js";
import { badUsage, hasCode } from "../../core/problems.js";
import { parseIssueUrl, parsePullUrl } from "../../core/remotes.js";
import { inert } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Project, Repo } from "../projects/project.js";
import { locateRepo } from "../tickets/intake.js";
import type { Destination } from "./publish.js";

/** The forge's clock is not ours. */
const CLOCK_SKEW_MS = 5 * 60_000;
const MAX_CHARACTERS = 60_000;

export interface ForgePlace {
  repo: Repo;
  forge: HostedForge;
  url: string;
  target: Target;
}

interface Remark {
  id: number;
  author: string;
  body: string;
  createdAt: number;
}

/** Forges change line endings and trim. */
const plain = (text: string) =>
  text
    .replace(/\r\n?/g, "\n")
    .replace(/[ \t]+$/gm, "")
    .trim();

/** A mention of everybody, or of a team, notifies people whom the user never meant to. The adapters defuse quick actions. */
function prepare(text: string): string {
  const prepared = plain(inert(text)).replace(
    /(?<![\w`/])@(?=(all|everyone|here|channel)\b|[\w.-]+\/[\w.-])/gi,
    "@\u2060",
  );
  if (prepared.length <= MAX_CHARACTERS) return prepared;
  throw badUsage(
    "post_too_long",
    `The text is over the ${MAX_CHARACTERS} characters that a forge takes.`,
    "Shorten it, or post it in parts.",
  );
}

function remarksAt(
  { forge, url }: ForgePlace,
  list: () => Promise<Remark[]>,
): Pick<Destination, "url" | "prepare" | "find" | "read" | "holds"> {
  const holds = (held: string, text: string) => plain(held) === plain(text);
  return {
    url,
    prepare,
    holds,
    async find(text, since) {
      const me = await forge.whoami();
      const found = (await list()).findLast(
        ({ author, body, createdAt }) => author === me && createdAt >= since - CLOCK_SKEW_MS && holds(body, text),
      );
      return found && { ref: String(found.id), text: found.body };
    },
    async read(ref) {
      const remarks = await list().catch((error: unknown) =>
        hasCode(error, "forge_not_found") ? forge.verifyAccess().then(() => []) : Promise.reject(error),
      );
      return remarks.find(({ id }) => String(id) === ref)?.body;
    },
  };
}

export const forgeComment = (place: ForgePlace): Destination => ({
  ...remarksAt(place, () => place.forge.listComments(place.target)),
  kind: "comment",
  description: `a comment on ${place.url}`,
  async send(text) {
    const { id, body } = await place.forge.postComment(place.target, text);
    return { ref: String(id), text: body };
  },
});

/** GitLab shows a review's words as a comment, so both lists are searched. */
export const forgeReview = (place: ForgePlace, review: Omit<NewReview, "body">): Destination => ({
  ...remarksAt(place, async () =>
    [
      ...(await place.forge.listComments(place.target)),
      ...(await place.forge.listReviews(place.target.number)).filter(({ body }) => body),
    ].reverse(),
  ),
  kind: "review",
  description: `a review (${review.verdict}) of ${place.url} at ${review.sha}`,
  send: (body) => place.forge.postReview(place.target.number, { ...review, body }).then(() => undefined),
});

/** The issue or pull request at a URL. Undefined if the URL is neither. */
export async function locateOnForge(
  context: Context,
  typed: string,
): Promise<(ForgePlace & { project: Project }) | undefined> {
  const issue = parseIssueUrl(typed);
  const address = issue ?? parsePullUrl(typed);
  if (!address) return undefined;
  // The same place must have one spelling, or a pasted anchor would make a second post of it.
  const url = typed.replace(/[?#].*$/, "").replace(/^(.*\/(?:issues|work_items|pulls?|merge_requests)\/\d+).*$/, "$1");
  return {
    ...(await locateRepo(context, address)),
    url,
    target: { kind: issue ? "issue" : "pull", number: address.number },
  };
}
