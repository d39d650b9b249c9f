import { openTaskStates } from "../../core/machines/task.js";
import type { HostedForge, PullSummary } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { parsePullUrl } from "../../core/remotes.js";
import { slackUrl, tsAt } from "../../core/slack-urls.js";
import { clip, oneLine } from "../../core/text.js";
import { DAY_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { type Claim, claimsAt } from "../../store/claims.js";
import { withGlobalLock } from "../../store/locks.js";
import { afterApproval } from "../../store/tasks.js";
import { postTo } from "../posts/post.js";
import { requirePlace } from "../projects/overlays.js";
import { openProject, type Project, type Repo } from "../projects/project.js";
import { asMember, requireAccount } from "./accounts.js";
import { SLACK_MESSAGE } from "./slack-posts.js";

const OCCASION = "review request";
const BATCH = 12;
const CHANNEL_MEMORY_MS = 14 * DAY_MS;

export interface Candidate {
  url: string;
  title: string;
  /** Why it is not in this batch. */
  skipped: string | null;
}

/** One name for a pull request, however its link was written. */
function nameOfPull(url: string): string | undefined {
  const address = parsePullUrl(url);
  return address && `${address.page}!${address.number}`;
}

const pullsIn = (texts: readonly string[]) =>
  new Set(texts.flatMap((text) => text.match(/https?:\/\/\S+\/\d+/g) ?? []).flatMap((url) => nameOfPull(url) ?? []));

async function obstacleTo({ config }: Repo, forge: HostedForge, { number, draft, title }: PullSummary) {
  if (draft) return "it is a draft";
  const { title_pattern } = config.pull_request;
  if (title_pattern && !new RegExp(title_pattern, "u").test(title)) return "its title does not match title_pattern";
  const pull = await forge.readPull(number);
  const checks = await forge.readChecks(pull);
  // The first look after a push only makes the forge start to work this out.
  const { mergeable } = pull.mergeable === "unknown" ? await forge.readPull(number) : pull;
  if (mergeable === "conflict") return "it conflicts with its base";
  if (mergeable === "unknown") return "the forge has not yet said whether it conflicts";
  if (checks.length === 0) return config.ci ? "it has no checks yet" : null;
  return checks.every(({ state }) => state === "passed") ? null : "its checks have not passed";
}

async function listCandidates({ repos }: Project, asked: ReadonlySet<string>): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const repo of repos) {
    const forge = await repo.hostedForge();
    if (!forge) continue;
    for (const pull of (await forge.listPulls({ author: await forge.whoami() })).toReversed()) {
      const obstacle = asked.has(nameOfPull(pull.url) ?? "")
        ? "it has been asked for"
        : await obstacleTo(repo, forge, pull);
      const isFull = candidates.filter(({ skipped }) => !skipped).length === BATCH;
      candidates.push({
        url: pull.url,
        title: oneLine(pull.title),
        skipped: obstacle ?? (isFull ? "it is left for the next batch" : null),
      });
    }
  }
  return candidates;
}

/** An earlier batch that still waits for its approval. A second would ask for the same pull requests twice. */
async function findUnsentBatch({ store }: Context, url: string, sent: readonly string[]): Promise<string | undefined> {
  const denied = await store.db.selectFrom("approvals").select("id").where("state", "=", "denied").execute();
  const tasks = await store.db
    .selectFrom("tasks")
    .select(["key", "chore"])
    .where("kind", "=", "post")
    .where("state", "in", openTaskStates)
    .execute();
  return tasks
    .filter(({ key }) => !denied.some(({ id }) => key === afterApproval(id)))
    .flatMap(({ chore }) =>
      chore?.kind === "post" && chore.url === url && chore.occasion === OCCASION ? chore.text : [],
    )
    .find((text) => [...pullsIn([text])].some((pull) => !pullsIn(sent).has(pull)));
}

/** Asks the overlay's channel, in one message, to review the user's pull requests that are ready and not yet asked for. */
export async function requestReviews(
  context: Context,
  dryRun: boolean,
): Promise<{ pulls: Candidate[]; outcome?: Claim | Parked }> {
  const { overlay } = await requirePlace(context);
  const channel = overlay.slack.review_channel;
  if (!channel)
    throw badUsage(
      "no_review_channel",
      `${overlay.name} has no channel for reviews.`,
      'Add "slack": { "review_channel": "CHANNEL_ID" } to the overlay.',
    );
  const account = await requireAccount(context, overlay);
  const url = slackUrl(account.workspace, { channel });

  return withGlobalLock(context, `${OCCASION} ${url}`, async () => {
    const claimed = (await claimsAt(context.store, url, SLACK_MESSAGE)).flatMap(({ ref, sent }) => (ref ? sent : []));
    const unsent = await findUnsentBatch(context, url, claimed);
    const recent = await (
      await asMember(context, account)()
    ).read({ channel }, tsAt(context.now() - CHANNEL_MEMORY_MS));
    const pulls = await listCandidates(
      await openProject(context, overlay),
      pullsIn([...claimed, ...recent.map(({ text }) => text)]),
    );
    if (unsent)
      for (const pull of pulls)
        if (!pullsIn([unsent]).has(nameOfPull(pull.url) ?? "")) pull.skipped ??= "it is left for the next batch";
    const lines = pulls.filter(({ skipped }) => !skipped).map((pull) => `• ${clip(pull.title, 100)} ${pull.url}`);
    const text = unsent ?? (lines.length > 0 && ["Ready for review:", ...lines].join("\n"));
    return dryRun || !text ? { pulls } : { pulls, outcome: await postTo(context, { url, text, occasion: OCCASION }) };
  });
}
