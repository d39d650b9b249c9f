// The fake's records as GitLab's JSON, with the fields that a client is likely to read.

import { accounts } from "../../forge/fake/repository.js";
import { isDraft } from "./repository.js";

const webUrl = (repo) => `${repo.serverUrl}/${repo.fullName}`;

export const user = (username) => ({ id: accounts.indexOf(username) + 1, username, name: username, state: "active" });

export const project = (repo) => ({
  id: repo.id,
  path_with_namespace: repo.fullName,
  web_url: webUrl(repo),
  default_branch: repo.defaultBranch,
  visibility: repo.visibility,
  archived: repo.archived,
  // As for accounts whose role comes from a group that the project is shared with.
  permissions: { project_access: null, group_access: null },
  ...repo.settings,
});

const issuable = (repo, item) => ({
  id: item.id,
  iid: item.number,
  project_id: repo.id,
  title: item.title,
  description: item.body || null,
  state: item.mergeCommit ? "merged" : item.state.replace("open", "opened"),
  author: user(item.author),
  assignees: item.assignees.map(user),
  labels: item.labels,
  updated_at: item.updatedAt,
  imported: item.imported ?? false,
  web_url: repo.webUrlOf(item).replace("/-/issues/", "/-/work_items/"),
});

export const issue = issuable;

export const note = (_repo, { id, author, body, createdAt, path, line, ...flags }) => ({
  id,
  type: path ? "DiffNote" : null,
  body,
  author: user(author),
  created_at: createdAt,
  system: false,
  internal: false,
  imported: false,
  ...(path && { resolved: false, position: { old_path: path, new_path: path, old_line: null, new_line: line } }),
  ...flags,
});

export const pipeline = (repo, record) => ({
  id: record.id,
  project_id: record.projectId ?? repo.id,
  sha: record.sha,
  ref: record.ref,
  source: record.source,
  status: repo.statusOf(record),
  web_url: `${webUrl(repo)}/-/pipelines/${record.id}`,
});

export const commitStatus = (_repo, { id, name, status, allowFailure = false, description = null, pipelineId }) => ({
  id,
  pipeline_id: pipelineId,
  name,
  status,
  allow_failure: allowFailure,
  description,
  target_url: null,
});

export const listedMergeRequest = (repo, pull) => ({
  ...issuable(repo, pull),
  draft: isDraft(pull),
  sha: pull.head,
  squash: pull.squash,
  source_branch: pull.branch,
  target_branch: pull.base,
  source_project_id: pull.forkId ?? repo.id,
  target_project_id: repo.id,
  reviewers: pull.reviewers.map(user),
  merge_status: { true: "can_be_merged", false: "cannot_be_merged", null: "checking" }[pull.mergeable],
  detailed_merge_status: repo.detailedStatusOf(pull),
  merge_when_pipeline_succeeds: pull.autoMerge || repo.mergeQueue.includes(pull),
});

export function mergeRequest(repo, pull) {
  const own = repo.headPipeline(pull);
  return {
    ...listedMergeRequest(repo, pull),
    merge_error: pull.mergeError ?? null,
    head_pipeline: own ? pipeline(repo, own) : null,
  };
}

export function reviewer(pull, login) {
  const state = { approve: "approved", changes: "requested_changes" }[pull.verdicts.get(login)] ?? "unreviewed";
  return { user: user(login), state };
}

export const approvals = (pull) => ({
  approved_by: [...pull.verdicts].flatMap(([login, verdict]) => (verdict === "approve" ? { user: user(login) } : [])),
});

export const car = (repo, pull) => ({
  id: pull.id,
  merge_request: issuable(repo, pull),
  target_branch: pull.base,
  status: pull.mergeCommit ? "merged" : "fresh",
});
