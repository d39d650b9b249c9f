import { ok, pageOf, refuse, routesOf } from "../../forge/fake/http.js";
import { accounts } from "../../forge/fake/repository.js";
import { answerGraphql } from "./graphql.js";
import * as shapes from "./shapes.js";

const LONGEST_BODY = 65_536;

const notFound = refuse(404, "Not Found");

const invalid = (error) => {
  const errors = [{ resource: "PullRequest", code: "custom", ...error }];
  return refuse(422, "Validation Failed", { errors, documentation_url: "https://docs.github.com/rest" });
};

/** One page of `rows`, which `present` turns into the reply's body. */
function paged({ query, url }, all, present) {
  const { rows, next } = pageOf(query, all, 30);
  const link = new URL(url);
  link.searchParams.set("page", next);
  return { ...ok(present(rows)), headers: next ? { link: `<${link}>; rel="next"` } : {} };
}

const pagedList = (call, rows, shape) => paged(call, rows, (page) => page.map((row) => shape(call.repo, row)));

const countedList = (call, key, rows, shape) =>
  paged(call, rows, (page) => ({ total_count: rows.length, [key]: page.map((row) => shape(call.repo, row)) }));

function textError({ title, body }) {
  if (title === "") return invalid({ field: "title", code: "missing_field" });
  if (title?.length > 256) return invalid({ message: "title is too long (maximum is 256 characters)" });
  if (body?.length > LONGEST_BODY)
    return invalid({ message: `body is too long (maximum is ${LONGEST_BODY} characters)` });
  return undefined;
}

/** Only a classic token tells its scopes. */
function getRepository({ repo, account, grant }) {
  const isClassic = !grant.readOnly && !grant.fineGrained && !grant.app;
  return {
    ...ok(shapes.repository(repo, account, grant)),
    headers: isClassic ? { "x-oauth-scopes": "gist, repo" } : {},
  };
}

function listIssues(call) {
  const { state = "open", assignee, labels, since } = call.query;
  const has = (names, wanted) => names.some((name) => name.toLowerCase() === wanted.toLowerCase());
  const items = call.repo.items.filter(
    (item) =>
      (state === "all" || item.state === state) &&
      (!since || new Date(item.updatedAt) >= new Date(since)) &&
      (!assignee || has(item.assignees, assignee)) &&
      (!labels || labels.split(",").every((name) => has(item.labels, name))),
  );
  return pagedList(call, items.toReversed(), shapes.issue);
}

const createIssue = ({ repo, account, body: { title, body } }) =>
  textError({ title, body }) ?? ok(shapes.issue(repo, repo.addItem({ title, body, author: account })), 201);

function updateIssue({ repo, issue, account, body: { state } }) {
  if (!repo.mayPush(account) && account !== issue.author) return refuse(403, "Must have push access");
  repo.change(issue, { state });
  return ok(shapes.issue(repo, issue));
}

const createComment = ({ repo, issue, account, body: { body } }) =>
  textError({ body }) ?? ok(shapes.comment(repo, repo.addComment(issue, { author: account, body })), 201);

/** Without push access, a change of labels is dropped in silence. */
function setLabels({ repo, issue, account }, labels) {
  if (repo.mayPush(account)) repo.change(issue, { labels: [...new Set(labels)] });
  return ok(issue.labels.map((name) => shapes.label(repo, name)));
}

function createReview({ repo, pull, account, body: { event, body, commit_id: sha } }) {
  const state = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" }[event] ?? "PENDING";
  if (account === pull.author && ["APPROVE", "REQUEST_CHANGES"].includes(event)) {
    const errors = ["Can not review your own pull request"];
    return refuse(422, "Unprocessable Entity", { errors, documentation_url: "https://docs.github.com/rest" });
  }
  return ok(shapes.review(repo, repo.addReview(pull, { author: account, state, body, sha })));
}

function listInlineComments(call) {
  const comments = call.pull.reviews.flatMap((review) => review.comments.map((comment) => ({ ...comment, review })));
  return pagedList(call, comments, shapes.inlineComment);
}

function listPulls(call) {
  const { state = "open", head, direction = "desc" } = call.query;
  // GitHub ignores a head that does not name its owner.
  const hasHead = (pull) => !head?.includes(":") || head === `owner:${pull.branch}`;
  const pulls = call.repo.pulls.filter((pull) => hasHead(pull) && (state === "all" || state === pull.state));
  return pagedList(call, direction === "desc" ? pulls.toReversed() : pulls, shapes.listedPull);
}

async function createPull({ repo, repositories, account, body: { title = "", body, head, base, draft = false } }) {
  const branch = head?.replace(/^owner:/, "");
  const error = textError({ title, body });
  if (error) return error;
  const fork = repositories.find(
    ({ owner, tips }) => owner !== repo.owner && head === `${owner}:${branch}` && tips.has(branch),
  );
  if (fork)
    return ok(
      shapes.fullPull(repo, await repo.addForkPull(fork, { title, body, branch, base, draft, author: account })),
      201,
    );
  if (!repo.tips.has(branch)) return invalid({ field: "head", code: "invalid" });
  if (!repo.tips.has(base)) return invalid({ field: "base", code: "invalid" });
  if (repo.hasOpenPull(branch, base)) {
    return invalid({ message: `A pull request already exists for owner:${branch}.` });
  }
  if (await repo.contains(repo.tips.get(base), repo.tips.get(branch))) {
    return invalid({ message: `No commits between ${base} and ${branch}` });
  }
  return ok(shapes.fullPull(repo, await repo.addPull({ title, body, branch, base, draft, author: account })), 201);
}

/** The first look after a push only starts the calculation of `mergeable`. */
async function getPull({ repo, pull }) {
  const reply = ok(shapes.fullPull(repo, pull));
  if (pull.state === "open") pull.mergeable ??= Boolean(await repo.mergedTree(pull));
  return reply;
}

function updatePull({ repo, pull, account, body }) {
  if (!repo.mayPush(account) && account !== pull.author) return refuse(403, "Must have push access");
  if (body.state && pull.mergeCommit) return invalid({ message: "state cannot be changed after a merge" });
  const error = textError(body);
  if (error) return error;
  for (const field of ["title", "body", "state"]) repo.change(pull, { [field]: body[field] ?? pull[field] });
  return ok(shapes.fullPull(repo, pull));
}

async function mergePull({ repo, pull, account, body }) {
  const { sha = pull.head, merge_method: method = "merge", commit_title = pull.title, commit_message = "" } = body;
  const notMergeable = refuse(405, "Pull Request is not mergeable");
  if (!repo.mayPush(account)) return notFound;
  if (pull.state !== "open") return notMergeable;
  if (sha !== pull.head) return refuse(409, "Head branch was modified. Review and try the merge again.");
  if (pull.draft) return refuse(405, "Pull Request is still a draft");
  // An administrator may be allowed to bypass a ruleset.
  const isBypassing = account === "owner" && repo.queues.get(pull.base) === "ruleset";
  if (repo.queues.has(pull.base) && !isBypassing) return refuse(405, "Changes must be made through the merge queue");
  const forbids = ({ type, parameters }) =>
    type === "required_linear_history"
      ? method === "merge"
      : parameters?.allowed_merge_methods?.includes(method) === false;
  if (!repo.mergeMethods.includes(method) || repo.patternRules(pull.base).some(forbids))
    return refuse(405, `The ${method} method is not allowed on this repository.`);
  const unmet = repo.unmetRequirement(pull);
  if (unmet) return refuse(405, `Required status check "${unmet.context}" is expected.`);
  const commit = await repo.merge(pull, method, `${commit_title}\n\n${commit_message}\n`);
  if (commit) return ok({ sha: commit, merged: true, message: "Pull Request successfully merged" });
  return method === "rebase" ? refuse(405, "This branch can't be rebased") : notMergeable;
}

function listWorkflowRuns(call) {
  const runs = call.repo.workflowRuns.filter(({ sha }) => sha === (call.query.head_sha ?? sha));
  return countedList(call, "workflow_runs", runs.toReversed(), shapes.workflowRun);
}

function getCombinedStatus(call) {
  const all = call.repo.latestStatuses(call.params.ref);
  return paged(call, all, (page) => shapes.combinedStatus(call.repo, call.params.ref, all, page));
}

function getLog({ repo, params, storeLog }) {
  const log = repo.checkRuns.find(({ id }) => id === Number(params.job_id))?.log;
  if (log === undefined) return notFound;
  return { status: 302, headers: { location: storeLog(log.replace(/^/gm, "2024-01-01T00:00:00.0000000Z ")) } };
}

function getPermission({ repo, account, params: { username } }) {
  if (!repo.mayPush(account)) return refuse(403, "Must have push access to view collaborator permission.");
  return accounts.includes(username) ? ok(shapes.permission(repo, username)) : notFound;
}

/** Keyed as in GitHub's OpenAPI description, below `/repos/{owner}/{repo}`. */
const handlers = {
  "GET ": getRepository,
  "GET /collaborators/{username}/permission": getPermission,
  "GET /issues/{issue_number}": ({ repo, issue }) => ok(shapes.issue(repo, issue)),
  "GET /issues/{issue_number}/comments": (call) => pagedList(call, call.issue.comments, shapes.comment),
  "POST /issues/{issue_number}/comments": createComment,
  "PATCH /issues/{issue_number}": updateIssue,
  "GET /issues": listIssues,
  "POST /issues": createIssue,
  "GET /issues/{issue_number}/timeline": (call) => pagedList(call, call.issue.events, shapes.queueEvent),
  "GET /issues/{issue_number}/dependencies/blocked_by": (call) => pagedList(call, call.issue.blockers, shapes.issue),
  "POST /issues/{issue_number}/labels": (call) => setLabels(call, [...call.issue.labels, ...call.body.labels]),
  "DELETE /issues/{issue_number}/labels/{name}": (call) =>
    setLabels(
      call,
      call.issue.labels.filter((name) => name !== call.params.name),
    ),
  "GET /pulls": listPulls,
  "POST /pulls": createPull,
  "GET /pulls/{pull_number}": getPull,
  "PATCH /pulls/{pull_number}": updatePull,
  "PUT /pulls/{pull_number}/merge": mergePull,
  "GET /pulls/{pull_number}/reviews": (call) => pagedList(call, call.pull.reviews, shapes.review),
  "POST /pulls/{pull_number}/reviews": createReview,
  "GET /pulls/{pull_number}/comments": listInlineComments,
  "GET /commits/{ref}/check-runs": (call) =>
    countedList(call, "check_runs", call.repo.latestCheckRuns(call.params.ref), shapes.checkRun),
  "GET /commits/{ref}/status": getCombinedStatus,
  "GET /actions/runs": listWorkflowRuns,
  "GET /actions/jobs/{job_id}/logs": getLog,
  "GET /branches/{branch}": ({ repo, params: { branch } }) =>
    repo.tips.has(branch) ? ok(shapes.branch(repo, branch)) : refuse(404, "Branch not found"),
  "GET /rules/branches/{branch}": (call) => paged(call, shapes.rules(call.repo, call.params.branch), (page) => page),
};

const getUser = (call) =>
  call.grant.app ? refuse(403, "Resource not accessible by integration") : ok(shapes.account(call, call.account));

export const restRoutes = [
  ...routesOf("/api/v3", "/repos/{owner}/{repo}", handlers),
  ...routesOf("/api/v3", "", { "GET /user": getUser }),
];

export const routes = [...restRoutes, ...routesOf("/api", "", { "POST /graphql": answerGraphql })];

export function answer(route, call) {
  const { params, method, headers, grant, repositories } = call;
  if (!headers["user-agent"]) return refuse(403, "Please make sure your request has a User-Agent header.");
  if (grant.readOnly && method !== "GET") return refuse(403, "Resource not accessible by personal access token");
  if (!params.repo) return route.handle(call);
  const repo = repositories.find((each) => each.isNamed(`${params.owner}/${params.repo}`));
  if (!repo) return notFound;
  return repo.inTurn(() => {
    const [issue, pull] = [repo.item(params.issue_number), repo.pull(params.pull_number)];
    if ((params.issue_number && !issue) || (params.pull_number && !pull)) return notFound;
    if (repo.archived && method !== "GET") return refuse(403, "Repository was archived so is read-only.");
    return route.handle({ ...call, repo, issue, pull });
  });
}
