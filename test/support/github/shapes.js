// The fake's records as GitHub's JSON, with every field that its OpenAPI description requires.

import { accounts } from "../../forge/fake/repository.js";

const TIME = "2024-01-01T00:00:00Z";
const times = { created_at: TIME, updated_at: TIME };

const each = (names, valueOf) => Object.fromEntries(names.split(/\s+/).map((name) => [name, valueOf(name)]));

/** Links that nothing follows: `links(url, "a b")` gives `a_url` and `b_url`. */
const links = (url, names) => Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, `${url}/${name}`]));

const apiUrl = (repo) => `${repo.serverUrl}/api/v3/repos/${repo.fullName}`;
const webUrl = (repo) => `${repo.serverUrl}/${repo.fullName}`;

const entity = (repo, id, path) => ({
  id,
  node_id: `node-${id}`,
  url: apiUrl(repo) + path,
  html_url: webUrl(repo) + path,
});

/** A deleted account is null. */
function user({ serverUrl }, login) {
  if (login === null) return null;
  const url = `${serverUrl}/api/v3/users/${login}`;
  return {
    login,
    id: accounts.indexOf(login) + 1,
    node_id: `node-${login}`,
    url,
    type: login.endsWith("[bot]") ? "Bot" : "User",
    site_admin: false,
    gravatar_id: null,
    ...links(url, "avatar html events followers following gists organizations received_events repos starred"),
    ...links(url, "subscriptions"),
  };
}

export const account = (server, login) => ({
  ...user(server, login),
  ...each("name company blog location email hireable bio", () => null),
  ...each("public_repos public_gists followers following", () => 0),
  ...times,
});

const repositorySummary = (repo) => ({
  ...entity(repo, repo.id, ""),
  ...links(
    apiUrl(repo),
    `archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
     events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges
     milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees git ssh svn`,
  ),
  ...each("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count", () => 0),
  ...each("fork disabled has_downloads has_projects has_wiki has_pages has_discussions", () => false),
  ...each("description homepage language license mirror_url", () => null),
  ...times,
  pushed_at: TIME,
  has_issues: true,
  name: repo.name,
  full_name: repo.fullName,
  owner: user(repo, "owner"),
  private: repo.visibility !== "public",
  visibility: repo.visibility,
  archived: repo.archived,
  default_branch: repo.defaultBranch,
  clone_url: `${webUrl(repo)}.git`,
});

/** `permissions` are the account's, whatever its token may do, and an app is shown none. */
export const repository = (repo, login, { app }) => ({
  ...repositorySummary(repo),
  network_count: 0,
  subscribers_count: 0,
  permissions: { admin: !app && login === "owner", push: !app && repo.mayPush(login), pull: !app },
  ...(repo.mayPush(login) && {
    allow_squash_merge: repo.mergeMethods.includes("squash"),
    allow_merge_commit: repo.mergeMethods.includes("merge"),
    allow_rebase_merge: repo.mergeMethods.includes("rebase"),
  }),
});

export function permission(repo, login) {
  const role_name = repo.permissionOf(login);
  return { permission: role_name, role_name, user: { ...user(repo, login), role_name } };
}

/** NONE even for members, as GitHub says of those whose membership is private. */
const authorship = (repo, author) => ({ user: user(repo, author), author_association: "NONE" });

export const label = (repo, name) => ({
  id: 1,
  node_id: `node-${name}`,
  url: `${apiUrl(repo)}/labels/${encodeURIComponent(name)}`,
  name,
  description: "",
  color: "ededed",
  archived_at: null,
  archived_by: null,
  default: false,
});

const issueOrPull = (repo, item) => ({
  ...entity(repo, item.id, `/${item.branch ? "pull" : "issues"}/${item.number}`),
  ...authorship(repo, item.author),
  ...times,
  updated_at: item.updatedAt,
  number: item.number,
  title: item.title,
  body: item.body || null,
  state: item.state,
  closed_at: item.state === "open" ? null : TIME,
  locked: false,
  labels: item.labels.map((name) => label(repo, name)),
  assignees: item.assignees.map((login) => user(repo, login)),
  assignee: null,
  milestone: null,
});

export const issue = (repo, item) => ({
  ...issueOrPull(repo, item),
  ...links(apiUrl(repo), "comments events labels repository"),
  comments: item.comments.length,
  ...(item.branch && { pull_request: { url: apiUrl(repo), ...links(webUrl(repo), "html diff patch") } }),
});

export const comment = (repo, { id, author, body, createdAt }) => ({
  ...entity(repo, id, `/issues/comments/${id}`),
  ...links(apiUrl(repo), "issue"),
  ...authorship(repo, author),
  created_at: createdAt,
  updated_at: createdAt,
  body,
});

const hrefs = (repo, names) => each(names, (name) => ({ href: `${apiUrl(repo)}/${name}` }));

function side(repo, ref, sha, forkId) {
  const summary = { ...repositorySummary(repo), id: forkId ?? repo.id };
  return { label: `owner:${ref}`, ref, sha, user: user(repo, "owner"), repo: summary };
}

export const listedPull = (repo, pull) => ({
  ...issueOrPull(repo, pull),
  ...links(apiUrl(repo), "comments commits diff issue patch review_comment review_comments statuses"),
  _links: hrefs(repo, "comments commits statuses html issue review_comments review_comment self"),
  head: side(repo, pull.branch, pull.head, pull.forkId),
  base: side(repo, pull.base, pull.baseSha),
  draft: pull.draft,
  requested_reviewers: pull.reviewers.map((login) => user(repo, login)),
  auto_merge: null,
  merged_at: pull.mergeCommit ? TIME : null,
  merge_commit_sha: pull.mergeCommit ?? null,
});

export const fullPull = (repo, pull) => ({
  ...listedPull(repo, pull),
  ...each("additions changed_files comments commits deletions review_comments", () => 0),
  maintainer_can_modify: false,
  merged: Boolean(pull.mergeCommit),
  merged_by: pull.mergeCommit ? user(repo, "owner") : null,
  mergeable: pull.mergeable,
  mergeable_state: { true: "clean", false: "dirty", null: "unknown" }[pull.mergeable],
});

export const review = (repo, { id, author, state, sha, body, createdAt }) => ({
  ...entity(repo, id, `/reviews/${id}`),
  ...links(apiUrl(repo), "pull_request"),
  ...authorship(repo, author),
  _links: hrefs(repo, "html pull_request"),
  body,
  state,
  commit_id: sha,
  ...(state !== "PENDING" && { submitted_at: createdAt }),
});

export const inlineComment = (repo, { id, path, line, body, review: { id: reviewId, author, sha } }) => ({
  ...entity(repo, id, `/pulls/comments/${id}`),
  ...links(apiUrl(repo), "pull_request"),
  ...authorship(repo, author),
  ...times,
  _links: hrefs(repo, "self html pull_request"),
  pull_request_review_id: reviewId,
  diff_hunk: "",
  commit_id: sha,
  original_commit_id: sha,
  path,
  line,
  original_line: line,
  body,
});

export const queueEvent = (repo, { id, queued }) => ({
  ...entity(repo, id, `/issues/events/${id}`),
  ...each("commit_id commit_url performed_via_github_app", () => null),
  actor: user(repo, "owner"),
  event: queued ? "added_to_merge_queue" : "removed_from_merge_queue",
  created_at: TIME,
});

const progress = ({ conclusion }) => ({ status: conclusion ? "completed" : "in_progress", conclusion });

export const checkRun = (repo, run) => ({
  ...entity(repo, run.id, `/runs/${run.id}`),
  ...progress(run),
  ...each("details_url external_id started_at completed_at", () => null),
  name: run.name,
  head_sha: run.sha,
  check_suite: { id: run.suite },
  pull_requests: [],
  output: {
    title: null,
    summary: run.summary,
    text: null,
    annotations_count: 0,
    ...links(apiUrl(repo), "annotations"),
  },
  app: {
    ...run.app,
    node_id: "node-app",
    name: run.app.slug,
    owner: user(repo, "owner"),
    description: null,
    permissions: {},
    events: [],
    ...links(repo.serverUrl, "external html"),
    ...times,
  },
});

export const workflowRun = (repo, run) => ({
  ...entity(repo, run.id, `/actions/runs/${run.id}`),
  ...links(apiUrl(repo), "jobs logs check_suite cancel rerun artifacts workflow"),
  ...each("repository head_repository", () => repositorySummary(repo)),
  ...each("head_branch head_commit pull_requests", () => null),
  ...progress(run),
  ...times,
  run_number: run.id,
  display_title: run.workflow,
  path: `.github/workflows/${run.workflow}.yml`,
  workflow_id: run.workflowId,
  event: run.event,
  head_sha: run.sha,
  check_suite_id: run.suite,
});

export function combinedStatus(repo, sha, all, page) {
  const states = all.map(({ state }) => state);
  const waiting = states.length === 0 || states.includes("pending");
  return {
    state: states.includes("failure") || states.includes("error") ? "failure" : waiting ? "pending" : "success",
    sha,
    total_count: all.length,
    url: apiUrl(repo),
    ...links(apiUrl(repo), "commit"),
    repository: repositorySummary(repo),
    statuses: page.map(({ id, context, state, description = null }) => ({
      ...entity(repo, id, `/statuses/${sha}`),
      ...times,
      context,
      state,
      description,
      target_url: null,
      avatar_url: null,
    })),
  };
}

export function branch(repo, name) {
  const [sha, url] = [repo.tips.get(name), apiUrl(repo)];
  const required = repo.protections.get(name);
  const commit = { url, author: null, committer: null, comment_count: 0, message: "", tree: { sha, url } };
  return {
    name,
    commit: {
      sha,
      url,
      node_id: sha,
      ...links(url, "html comments"),
      author: null,
      committer: null,
      parents: [],
      commit,
    },
    _links: { self: url, html: webUrl(repo) },
    ...links(url, "protection"),
    protected: Boolean(required) || rules(repo, name).length > 0,
    protection: {
      enabled: Boolean(required),
      required_status_checks: {
        enforcement_level: required ? "everyone" : "off",
        contexts: (required ?? []).map(({ context }) => context),
        checks: (required ?? []).map(({ context, app = null }) => ({ context, app_id: app })),
      },
    },
  };
}

const queueRule = {
  type: "merge_queue",
  parameters: {
    ...each("check_response_timeout_minutes max_entries_to_build max_entries_to_merge", () => 5),
    ...each("min_entries_to_merge min_entries_to_merge_wait_minutes", () => 1),
    grouping_strategy: "ALLGREEN",
    merge_method: "SQUASH",
  },
};

export function rules(repo, name) {
  const required = repo.rulesets.get(name)?.map(({ context, app }) => ({ context, integration_id: app }));
  const parameters = { strict_required_status_checks_policy: false, required_status_checks: required };
  return [
    ...(required ? [{ type: "deletion" }, { type: "required_status_checks", parameters }] : []),
    ...(repo.queues.get(name) === "ruleset" ? [queueRule] : []),
    ...repo.patternRules(name),
  ];
}
