import { ok, refuse } from "../../forge/fake/http.js";
import * as shapes from "./shapes.js";

const unauthorized = refuse(401, "401 Unauthorized");

const staleSha = (pull, sha) =>
  sha && sha !== pull.head ? refuse(409, `SHA does not match HEAD of source branch: ${pull.head}`) : undefined;

const mayMerge = ({ repo, item, account }) =>
  repo.protectedBranches.has(item.base) ? account === "owner" : repo.mayPush(account);

const squashes = ({ settings }, asked) => ({ always: true, never: false })[settings.squash_option] ?? Boolean(asked);

export async function merge(call) {
  const { repo, item: pull, body } = call;
  if (!mayMerge(call)) return unauthorized;
  await repo.checkMergeability(pull);
  if (repo.detailedStatusOf(pull) !== "mergeable") return refuse(405, "405 Method Not Allowed");
  const stale = staleSha(pull, body.sha);
  if (stale) return stale;
  // A request can turn squashing on, and not off.
  pull.squash ||= body.squash;
  const squash = squashes(repo, pull.squash);
  if (repo.pushRuleError) {
    pull.mergeError = repo.pushRuleError;
    return refuse(422, "Branch cannot be merged");
  }
  const message = (squash ? body.squash_commit_message : body.merge_commit_message) ?? pull.title;
  if (pull.armsAutoMerge || body.auto_merge || body.merge_when_pipeline_succeeds) pull.autoMerge = true;
  else await repo.merge(pull, repo.methodFor(squash), `${message}\n`);
  return ok(shapes.mergeRequest(repo, pull));
}

/** A test sets `armsAutoMerge` on a merge request to have GitLab put its merge off until later. */
export function addToTrain(call) {
  const { repo, item: pull, body } = call;
  const refusal = staleSha(pull, body.sha) ?? (mayMerge(call) ? undefined : unauthorized);
  if (refusal) return refusal;
  if (!repo.settings.merge_trains_enabled || pull.state !== "open") return refuse(400, "Failed to merge");
  pull.squash = squashes(repo, pull.squash || body.squash);
  if (pull.armsAutoMerge || body.auto_merge) pull.autoMerge = true;
  else repo.enqueue(pull);
  const train = repo.mergeQueue.map((each) => shapes.car(repo, each));
  return ok(train, pull.autoMerge ? 202 : 201);
}

export function getCar({ repo, item: pull }) {
  const hasCar = repo.mergeQueue.includes(pull) || (pull.mergeCommit && pull.events.length > 0);
  return hasCar ? ok(shapes.car(repo, pull)) : refuse(404, "404 Merge Train Merge Request Not Found");
}

export function cancelAutoMerge(call) {
  const { repo, item: pull, account } = call;
  if (!mayMerge(call) && account !== pull.author) return unauthorized;
  if (!pull.autoMerge && !repo.mergeQueue.includes(pull))
    return ok({ status: "error", message: "Can't cancel the automatic merge", http_status: 406 }, 201);
  pull.autoMerge = false;
  repo.dequeue(pull);
  return ok({ status: "success" }, 201);
}

export function approve({ repo, item: pull, account, body }) {
  const stale = staleSha(pull, body.sha);
  if (stale) return stale;
  if (!repo.mayPush(account) || account === pull.author || pull.verdicts.get(account) === "approve")
    return unauthorized;
  repo.setVerdict(pull, account, "approve");
  return ok(shapes.approvals(pull), 201);
}

/** Knows only the request for changes, which is refused unless the account is among the reviewers by then. */
export function answerGraphql({ account, repositories, body: { query, variables } }) {
  if (!query.includes("mergeRequestRequestChanges(")) throw new Error(`The gitlab fake cannot answer ${query}`);
  const repo = repositories.find((each) => each.isNamed(variables.path));
  const pull = repo?.pull(variables.iid);
  if (!pull || !repo.mayPush(account)) return ok({ errors: [{ message: "You don't have permission" }] });
  if (query.includes("mergeRequestSetReviewers("))
    repo.change(pull, { reviewers: [...new Set([...pull.reviewers, variables.reviewer])] });
  const errors = pull.reviewers.includes(account) ? [] : ["Reviewer not found"];
  if (errors.length === 0) repo.setVerdict(pull, account, "changes");
  return ok({ data: { mergeRequestRequestChanges: { errors } } });
}
