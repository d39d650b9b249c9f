import { outsideCode } from "../../core/hidden-text.js";
import type { Comment, HostedForge, IssueSummary, NewReview, Review, Target } from "../../core/ports/forge.js";
import { badUsage, hasCode } from "../../core/problems.js";
import { parseIssueUrl, parsePullUrl } from "../../core/remotes.js";
import { inert, shortSha } from "../../core/text.js";
import { CLOCK_SKEW_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import { claimsAt } from "../../store/claims.js";
import type { Reader } from "../../store/store.js";
import { locateRepo } from "../projects/locate-repo.js";
import type { Repo } from "../projects/project.js";
import type { Destination } from "./publish.js";

const MAX_CHARACTERS = 60_000;

/** A mention of everybody, or of a team, notifies people whom the user never meant to. Markdown has several spellings of it. */
const crowd =
  /(?<![\p{L}\p{N}/])(?:@|&#0*64;|&#x0*40;|&commat;)(?=(?:all|everyone|here|channel)(?![\p{L}\p{N}-]|_+[\p{L}\p{N}])|[\w.-]+\\?\/[\w.-])/giu;

export interface ForgePlace {
  repo: Repo;
  forge: HostedForge;
  /** As the forge spells it, so that one place has one name. */
  url: string;
  target: Target;
}

type Kind = "comment" | "review";

/** Forges change line endings and trim. */
const plain = (text: string) =>
  text
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();

const holds = (held: string, text: string) => plain(held) === plain(text);

/** Code that names a package such as @types/node stays fit to copy. The adapters defuse quick actions. */
function prepare(words: string): string {
  const text = inert(words.replace(/\r\n?/g, "\n")).trimEnd();
  const prepared = outsideCode(text).search(crowd) < 0 ? text : text.replace(crowd, "$&\u2060");
  if (prepared.length <= MAX_CHARACTERS) return prepared;
  throw badUsage(
    "post_too_long",
    `The text is over the ${MAX_CHARACTERS} characters that a forge takes.`,
    "Shorten it, or post it in parts.",
  );
}

/** Comments and reviews are numbered apart, so an id means nothing without its kind. */
const listAt = ({ forge, target }: ForgePlace, kind: Kind): Promise<(Comment | Review)[]> =>
  kind === "review" ? forge.listReviews(target.number) : forge.listComments(target);

/** An issue that the token cannot find has been deleted, as long as the repository can still be reached. */
export async function readRemark(place: ForgePlace, kind: Kind, ref: string): Promise<string | undefined> {
  const remarks = await listAt(place, kind).catch((error: unknown) =>
    hasCode(error, "forge_not_found") ? place.forge.verifyAccess().then(() => []) : Promise.reject(error),
  );
  return remarks.find(({ id }) => String(id) === ref)?.body;
}

const remarksAt = (store: Reader, place: ForgePlace, kind: Kind): Omit<Destination, "description" | "send"> => ({
  kind,
  url: place.url,
  repo: place.repo,
  prepare,
  holds,
  read: (ref) => readRemark(place, kind, ref),
  async find(text, since) {
    const me = await place.forge.whoami();
    // The same words may have been posted there on another occasion.
    const claimed = new Set((await claimsAt(store, place.url, kind)).map(({ ref }) => ref));
    const found = (await listAt(place, kind)).findLast(
      ({ id, author, body, createdAt }) =>
        author === me && createdAt >= since - CLOCK_SKEW_MS && !claimed.has(String(id)) && holds(body, text),
    );
    return found && { ref: String(found.id), text: found.body };
  },
});

export const forgeComment = (store: Reader, place: ForgePlace): Destination => ({
  ...remarksAt(store, place, "comment"),
  description: `a comment on ${place.url}`,
  send: async (text) => String((await place.forge.postComment(place.target, text)).id),
});

export const forgeReview = (store: Reader, place: ForgePlace, review: Omit<NewReview, "body">): Destination => ({
  ...remarksAt(store, place, "review"),
  description: `a review (${review.verdict}) of ${place.url} at ${shortSha(review.sha)}`,
  send: async (body) => String(await place.forge.postReview(place.target.number, { ...review, body })),
});

/** An issue as one text, which is what an approval shows and a claim compares. */
export const issueText = ({ title, body }: Pick<IssueSummary, "title" | "body">) => `${title}\n\n${body}`;

export async function readIssue(context: Context, url: string): Promise<string | undefined> {
  const { place } = (await locateOnForge(context, url)) ?? {};
  return place?.forge
    .readIssue(place.target.number)
    .then(issueText, (error: unknown) =>
      hasCode(error, "forge_not_found") ? place.forge.verifyAccess().then(() => undefined) : Promise.reject(error),
    );
}

/** A new issue in the repository at `page`. After a crash, `isIt` picks it out from the user's recent ones. */
export function forgeIssue(
  context: Context,
  repo: Repo,
  forge: HostedForge,
  page: string,
  isIt = (issue: IssueSummary, text: string) => holds(issueText(issue), text),
): Destination {
  return {
    kind: "issue",
    url: page,
    repo,
    description: `a new issue in ${page}`,
    prepare,
    holds,
    read: (ref) => readIssue(context, ref),

    async send(text) {
      const [title = "", ...body] = text.split("\n\n");
      return (await forge.createIssue({ title, body: body.join("\n\n") })).url;
    },

    async find(text, since) {
      const me = await forge.whoami();
      const issues = await forge.listIssues({ changedSince: since - CLOCK_SKEW_MS });
      const found = issues.findLast((issue) => issue.author === me && isIt(issue, text));
      return found && { ref: found.url, text: issueText(found) };
    },
  };
}

/** The issue or pull request that a URL names, whether or not it exists. Undefined if the URL is neither. */
export async function locateOnForge(context: Context, url: string) {
  const issue = parseIssueUrl(url);
  const address = issue ?? parsePullUrl(url);
  if (!address) return undefined;
  const { project, repo, forge } = await locateRepo(context, address.page);
  const place: ForgePlace = { repo, forge, url, target: { kind: issue ? "issue" : "pull", number: address.number } };
  return { project, place };
}

/** Makes sure that a place exists before anybody is asked about it. A pull request also answers to an issue's URL. */
export async function confirmPlace({ repo, forge, target: { kind, number } }: ForgePlace): Promise<ForgePlace> {
  const asPull = async (): Promise<ForgePlace> => ({
    repo,
    forge,
    url: (await forge.readPull(number)).url,
    target: { kind: "pull", number },
  });
  if (kind === "pull") return asPull();
  return forge.readIssue(number).then(
    ({ url }) => ({ repo, forge, url, target: { kind, number } }),
    (error: unknown) => (hasCode(error, "not_an_issue") ? asPull() : Promise.reject(error)),
  );
}
