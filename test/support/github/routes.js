import * as shapes from "./shapes.js";

const LONGEST_BODY = 65_536;

const ok = (body, status = 200) => ({ status, body });
export const refuse = (status, message, more) => ({ status, body: { message, ...more } });
export const notFound = refuse(404, "Not Found");

const invalid = (error) => {
  const errors = [{ resource: "PullRequest", code: "custom", ...error }];
  return refuse(422, "Validation Failed", { errors, documentation_url: "https://docs.github.com/rest" });
};

/** One page of `rows`, which `present` turns into the reply's body. */
function paged({ query, url }, rows, present) {
  const size = Math.min(Number(query.per_page ?? 30), 100);
  const page = Number(query.page ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", page + 1);
  const headers = page * size < rows.length ? { link: `<${next}>; rel="next"` } : {};
  return { ...ok(present(rows.slice((page - 1) * size, page * size))), headers };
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

function listPulls(call) {
  const { state = "open", head, direction = "desc" } = call.query;
  // GitHub ignores a head that does not name its owner.
  const hasHead = (pull) => !head?.includes(":") || head === `owner:${pull.branch}`;
  const pulls = call.repo.pulls.filter((pull) => hasHead(pull) && (state === "all" || state === pull.state));
  return pagedList(call, direction === "desc" ? pulls.toReversed() : pulls, shapes.listedPull);
}

async function createPull({ repo, account, body: { title = "", body, head, base, draft = false } }) {
  const branch = head?.replace(/^owner:/, "");
  const error = textError({ title, body });
  if (error) return error;
  if (!repo.tips.has(branch)) return invalid({ field: "head", code: "invalid" });
  if (!repo.tips.has(base)) return invalid({ field: "base", code: "invalid" });
  if (
    repo.pulls.some((pull) => pull.state === "open" && pull.branch === branch && pull.base === base && !pull.forkId)
  ) {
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
  for (const field of ["title", "body", "state"]) pull[field] = body[field] ?? pull[field];
  return ok(shapes.fullPull(repo, pull));
}

async function mergePull({ repo, pull, account, body }) {
  const { sha = pull.head, merge_method: method = "merge", commit_title = pull.title, commit_message = "" } = body;
  const notMergeable = refuse(405, "Pull Request is not mergeable");
  if (!repo.mayPush(account)) return notFound;
  if (pull.state !== "open") return notMergeable;
  if (sha !== pull.head) return refuse(409, "Head branch was modified. Review and try the merge again.");
  if (pull.draft) return refuse(405, "Pull Request is still a draft");
  if (!repo.mergeMethods.includes(method))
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
  return shapes.accounts.includes(username) ? ok(shapes.permission(repo, username)) : notFound;
}

/** Keyed as in GitHub's OpenAPI description, below `/repos/{owner}/{repo}`. */
const handlers = {
  "GET ": ({ repo, account }) => ok(shapes.repository(repo, account)),
  "GET /collaborators/{username}/permission": getPermission,
  "GET /issues/{issue_number}": ({ repo, issue }) => ok(shapes.issue(repo, issue)),
  "GET /issues/{issue_number}/comments": (call) => pagedList(call, call.issue.comments, shapes.comment),
  "GET /pulls": listPulls,
  "POST /pulls": createPull,
  "GET /pulls/{pull_number}": getPull,
  "PATCH /pulls/{pull_number}": updatePull,
  "PUT /pulls/{pull_number}/merge": mergePull,
  "GET /pulls/{pull_number}/reviews": (call) => pagedList(call, call.pull.reviews, shapes.review),
  "GET /commits/{ref}/check-runs": (call) =>
    countedList(call, "check_runs", call.repo.latestCheckRuns(call.params.ref), shapes.checkRun),
  "GET /commits/{ref}/status": getCombinedStatus,
  "GET /actions/runs": listWorkflowRuns,
  "GET /actions/jobs/{job_id}/logs": getLog,
  "GET /branches/{branch}": ({ repo, params: { branch } }) =>
    repo.tips.has(branch) ? ok(shapes.branch(repo, branch)) : refuse(404, "Branch not found"),
  "GET /rules/branches/{branch}": (call) => paged(call, shapes.rules(call.repo, call.params.branch), (page) => page),
};

export const routes = Object.entries(handlers).map(([key, handle]) => {
  const [method, below] = key.split(" ");
  const template = `/repos/{owner}/{repo}${below}`;
  const pattern = new RegExp(`^/api/v3${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
  return { method, template, pattern, handle };
});

/** Runs a route for an account that may see the repository. */
export function answer(route, call) {
  const { repo, params, method } = call;
  const issue = repo.item(params.issue_number);
  const pull = repo.pulls.find(({ number }) => number === Number(params.pull_number));
  if ((params.issue_number && !issue) || (params.pull_number && !pull)) return notFound;
  if (repo.archived && method !== "GET") return refuse(403, "Repository was archived so is read-only.");
  return route.handle({ ...call, issue, pull });
}
