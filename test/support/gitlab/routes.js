import { ok, pageOf, refuse, routesOf } from "../../forge/fake/http.js";
import { accounts } from "../../forge/fake/repository.js";
import { addToTrain, answerGraphql, approve, cancelAutoMerge, getCar, merge } from "./merging.js";
import * as shapes from "./shapes.js";

const notFound = (what) => refuse(404, `404 ${what} Not Found`);

function paged({ repo, query }, all, shape) {
  const { rows, next = "" } = pageOf(query, all, 20);
  return { ...ok(rows.map((row) => shape(repo, row))), headers: { "x-next-page": next } };
}

const sorted = ({ sort = "desc" }, rows) => (sort === "desc" ? rows.toReversed() : rows);

const inState = ({ state = "all" }, item) => state === "all" || (state === "opened" && item.state === "open");

const titleError = (title) =>
  title?.length > 255 ? refuse(400, { title: ["is too long (maximum is 255 characters)"] }) : undefined;

function listIssues(call) {
  const { assignee_username: assignee, labels } = call.query;
  const issues = call.repo.issues.filter(
    (issue) =>
      inState(call.query, issue) &&
      new Date(issue.updatedAt) >= new Date(call.query.updated_after ?? 0) &&
      (!assignee || issue.assignees.includes(assignee.toLowerCase())) &&
      (!labels || labels.split(",").every((name) => issue.labels.includes(name))),
  );
  return paged(call, sorted(call.query, issues), shapes.issue);
}

const createIssue = ({ repo, account, body: { title, description } }) =>
  ok(shapes.issue(repo, repo.addItem({ title, body: repo.runQuickActions(description), author: account })), 201);

function listLinks({ repo, item }) {
  const link = (link_type) => (issue) => ({ ...shapes.issue(repo, issue), link_type });
  const blocked = repo.issues.filter(({ blockers }) => blockers.includes(item));
  return ok([...item.blockers.map(link("is_blocked_by")), ...blocked.map(link("blocks"))]);
}

function createNote({ repo, item, account, body }) {
  const text = repo.runQuickActions(body.body);
  if (!text) return ok({ commands_changes: {} }, 202);
  return ok(shapes.note(repo, repo.addComment(item, { author: account, body: text })), 201);
}

/** An author with no role may edit, but its change of labels is dropped in silence. */
const updateWith = (shape) => (call) => {
  const { repo, item, account, body } = call;
  if (!repo.mayPush(account) && account !== item.author) return refuse(403, "403 Forbidden");
  const error = titleError(body.title);
  if (error) return error;
  const [added, removed] = [body.add_labels, body.remove_labels].map((names) => names?.split(",") ?? []);
  const labels = [...new Set([...item.labels, ...added])].filter((name) => !removed.includes(name));
  repo.change(item, {
    ...(body.title && { title: body.title }),
    ...("description" in body && { body: repo.runQuickActions(body.description) }),
    ...("squash" in body && { squash: body.squash }),
    ...(body.state_event === "close" && { state: "closed" }),
    ...(repo.mayPush(account) && { labels }),
  });
  return ok(shape(repo, item));
};

function listMergeRequests(call) {
  const { source_branch: branch } = call.query;
  const pulls = call.repo.pulls.filter((pull) => inState(call.query, pull) && pull.branch === (branch ?? pull.branch));
  return paged(call, sorted(call.query, pulls), shapes.listedMergeRequest);
}

async function createMergeRequest({ repo, repositories, account, body }) {
  const { title, description = "", source_branch: branch, target_branch: base } = body;
  if (!repo.mayPush(account)) return refuse(403, "403 Forbidden");
  const error = titleError(title);
  if (error) return error;
  const target = repositories.find(({ id }) => id === body.target_project_id && id !== repo.id);
  if (target) {
    const fields = { title, body: description, branch, base, author: account };
    return ok(shapes.mergeRequest(target, await target.addForkPull(repo, fields)), 201);
  }
  if (repo.hasOpenPull(branch, base))
    return refuse(409, ["Another open merge request already exists for this source branch"]);
  const pull = await repo.addPull({ title, body: repo.runQuickActions(description), branch, base, author: account });
  return ok(shapes.mergeRequest(repo, pull), 201);
}

/** The first look after a push only starts the check of mergeability. */
async function getMergeRequest({ repo, item }) {
  const reply = ok(shapes.mergeRequest(repo, item));
  await repo.checkMergeability(item);
  return reply;
}

/** A pipeline with a `projectId` is a fork's, and is found only under that id. */
const pipelinesOf = ({ repo, params }) =>
  repo.pipelines.filter(({ projectId }) => projectId === (isForkId(repo, params.id) ? Number(params.id) : undefined));

const isForkId = (repo, id) => repo.pulls.some(({ forkId }) => forkId === Number(id));

function listPipelines(call) {
  const { query, repo } = call;
  if (repo.settings.builds_access_level === "disabled") return refuse(403, "403 Forbidden");
  const pipelines = pipelinesOf(call).filter(
    ({ sha, ref }) => sha === (query.sha ?? sha) && ref === (query.ref ?? ref),
  );
  return paged(call, sorted(call.query, pipelines), shapes.pipeline);
}

/** Like servers before 17.8, this ignores `pipeline_id`. */
function listStatuses(call) {
  const pipelines = pipelinesOf(call).filter(({ sha }) => sha === call.params.sha);
  const statuses = pipelines.flatMap(({ id, jobs }) => jobs.map((job) => ({ ...job, pipelineId: id })));
  return paged(call, statuses, shapes.commitStatus);
}

/** A status from another system has no log. */
function getTrace(call) {
  const job = pipelinesOf(call)
    .flatMap(({ jobs }) => jobs)
    .find(({ id }) => id === Number(call.params.job));
  return job?.log === undefined ? notFound("Job") : { status: 302, headers: { location: call.storeLog(job.log) } };
}

function getMember({ repo, params }) {
  const login = accounts[params.user - 1];
  const access_level = { admin: 50, write: 30 }[repo.permissionOf(login)] ?? repo.roles.get(login);
  return access_level ? ok({ ...shapes.user(login), access_level }) : notFound("Member");
}

const noteHandlers = (path) => ({
  [`GET ${path}/notes`]: (call) => paged(call, sorted(call.query, call.item.comments), shapes.note),
  [`POST ${path}/notes`]: createNote,
});

/** Below `/projects/{id}`. */
const projectHandlers = {
  "GET ": ({ repo }) => ok(shapes.project(repo)),
  "GET /members/all/{user}": getMember,
  "GET /repository/branches/{name}": ({ repo, params: { name } }) =>
    repo.tips.has(name) ? ok({ name, protected: repo.protectedBranches.has(name) }) : notFound("Branch"),
  "GET /repository/commits/{sha}": async ({ repo, params: { sha } }) =>
    ok({ id: sha, parent_ids: (await repo.git("log", "-1", "--format=%P", sha)).split(" ") }),
  "GET /repository/commits/{sha}/statuses": listStatuses,
  "GET /pipelines": listPipelines,
  "GET /jobs/{job}/trace": getTrace,

  "GET /issues": listIssues,
  "POST /issues": createIssue,
  "GET /issues/{issue}": ({ repo, item }) => ok(shapes.issue(repo, item)),
  "PUT /issues/{issue}": updateWith(shapes.issue),
  "GET /issues/{issue}/links": listLinks,
  ...noteHandlers("/issues/{issue}"),

  "GET /merge_requests": listMergeRequests,
  "POST /merge_requests": createMergeRequest,
  "GET /merge_requests/{pull}": getMergeRequest,
  "PUT /merge_requests/{pull}": updateWith(shapes.mergeRequest),
  ...noteHandlers("/merge_requests/{pull}"),
  "GET /merge_requests/{pull}/reviewers": (call) =>
    paged(call, call.item.reviewers, (_repo, login) => shapes.reviewer(call.item, login)),
  "GET /merge_requests/{pull}/approvals": ({ item }) => ok(shapes.approvals(item)),
  "POST /merge_requests/{pull}/approve": approve,
  "PUT /merge_requests/{pull}/merge": merge,
  "POST /merge_requests/{pull}/cancel_merge_when_pipeline_succeeds": cancelAutoMerge,
  "GET /merge_trains/merge_requests/{pull}": getCar,
  "POST /merge_trains/merge_requests/{pull}": addToTrain,
};

export const routes = [
  ...routesOf("/api/v4", "/projects/{id}", projectHandlers),
  ...routesOf("/api/v4", "", {
    "GET /user": ({ account }) => ok(shapes.user(account)),
    "GET /users": ({ query }) => ok(accounts.filter((name) => name === query.username.toLowerCase()).map(shapes.user)),
    "GET /personal_access_tokens/self": ({ grant }) =>
      ok({ scopes: [grant.readOnly ? "read_api" : grant.fineGrained ? "granular" : "api"] }),
  }),
  ...routesOf("/api", "", { "POST /graphql": answerGraphql }),
];

export function answer(route, call) {
  const { params, method, grant, repositories } = call;
  if (grant.readOnly && method !== "GET") return { status: 403, body: { error: "insufficient_scope" } };
  if (!params.id) return route.handle(call);
  const { id, issue, pull } = params;
  const repo = repositories.find((each) => each.isNamed(id) || each.id === Number(id) || isForkId(each, id));
  if (!repo) return notFound("Project");
  return repo.inTurn(() => {
    const item = issue ? repo.issue(issue) : repo.pull(pull);
    if ((issue || pull) && !item) return refuse(404, "404 Not found");
    if (repo.archived && method !== "GET") return refuse(403, "403 Forbidden");
    return route.handle({ ...call, repo, item });
  });
}
