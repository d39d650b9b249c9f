import { ok } from "../../forge/fake/http.js";

/** GraphQL refuses with HTTP 200. */
const refusal = (message) => ok({ data: null, errors: [{ type: "UNPROCESSABLE", message }] });

function markPullRequestReadyForReview(repo, pull) {
  repo.change(pull, { draft: false });
  return { pullRequest: { isDraft: false } };
}

/** Gives the payload, or the words of a refusal. */
async function enqueuePullRequest(repo, pull, { sha = pull.head }) {
  if (!repo.queues.has(pull.base)) return "Pull request has no merge queue";
  if (pull.state !== "open") return "Pull request is closed";
  if (sha !== pull.head) return "Pull request Head sha didn't match expected head sha";
  if (repo.mergeQueue.includes(pull)) return "Pull request is already in the queue";
  if (pull.draft) return "Pull request is in draft";
  if (!(await repo.mergedTree(pull))) return "Pull request has merge conflicts";
  const unmet = repo.unmetRequirement(pull);
  if (unmet) return `Pull request Required status check "${unmet.context}" is expected.`;
  repo.enqueue(pull);
  return { mergeQueueEntry: { id: `entry-${pull.id}` } };
}

function dequeuePullRequest(repo, pull) {
  if (!repo.mergeQueue.includes(pull)) return "Pull request is not in the merge queue";
  repo.dequeue(pull);
  return { clientMutationId: null };
}

const mutations = [markPullRequestReadyForReview, enqueuePullRequest, dequeuePullRequest];

/** Knows an operation by its name. The real tests check the text of each against GitHub's schema. */
export async function answerGraphql({ account, grant, repositories, body: { query, variables } }) {
  if (query.includes("viewer")) return ok({ data: { viewer: { login: grant.app ? "app[bot]" : account } } });
  const mutate = mutations.find(({ name }) => query.includes(`${name}(`));
  if (!mutate) throw new Error(`The github fake cannot answer ${query}`);
  const isNamed = ({ id }) => `node-${id}` === variables.id;
  const repo = repositories.find(({ pulls }) => pulls.some(isNamed));
  if (!repo?.mayPush(account)) return refusal(`${account} does not have the correct permissions`);
  const result = await repo.inTurn(() => mutate(repo, repo.pulls.find(isNamed), variables));
  return typeof result === "string" ? refusal(result) : ok({ data: { [mutate.name]: result } });
}
