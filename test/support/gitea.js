import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { installFromConda, unprivileged } from "./conda.js";
import { freePort } from "./free-port.js";

const VERSION = "1.25.5";

const run = promisify(execFile);

const configuration = (url) => `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(url).port}
ROOT_URL = ${url}/
LOCAL_ROOT_URL = ${url}/
USE_SUB_URL_PATH = true
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** Runs its arguments, and ends their whole process group when standard input closes: when the tests have died. */
const TIED_TO_STDIN = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@"';

/** A real Gitea on loopback, with the same driver as the fakes. `subPath`, such as "/git", ends its URL. */
export async function startGitea({ subPath = "" } = {}) {
  const bin = await installFromConda("gitea", VERSION);
  const dir = await mkdtemp(join(tmpdir(), "t3-gitea-"));
  const url = `http://127.0.0.1:${await freePort()}${subPath}`;
  const config = join(dir, "app.ini");
  await writeFile(config, configuration(url));
  for (const path of [dir, config]) await chown(path, unprivileged.uid, unprivileged.gid);
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: dir, USER: "gitea", GITEA_WORK_DIR: dir, GIT_CONFIG_NOSYSTEM: "1" };
  const options = { ...unprivileged, cwd: dir, env };
  const gitea = async (...args) => (await run("gitea", ["--config", config, ...args], options)).stdout.trim();

  function issueToken(account, { readOnly = false } = {}) {
    const scopes = readOnly ? "read:repository,read:issue,read:user" : "all";
    const details = ["--username", account, "--token-name", randomUUID(), "--scopes", scopes, "--raw"];
    return gitea("admin", "user", "generate-access-token", ...details);
  }

  await gitea("migrate");
  const tokens = {};
  for (const name of ["owner", "reviewer", "stranger"]) {
    const account = ["--username", name, "--email", `${name}@example.invalid`, "--password", "dummy-password"];
    // Gitea would make its first account an administrator.
    await gitea("admin", "user", "create", ...account, "--must-change-password=false", "--admin=false");
    tokens[name] = await issueToken(name);
  }

  const child = spawn("sh", ["-c", TIED_TO_STDIN, "sh", "gitea", "--config", config, "web"], {
    ...options,
    detached: true,
  });
  const closed = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));

  async function stop() {
    child.stdin.end();
    await closed;
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Calls the API as one of the accounts, and throws unless it succeeds. */
  async function api(method, path, body, account = "owner") {
    const headers = { authorization: `token ${tokens[account]}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  }

  async function createRepo(name, { from, private: isPrivate = true }) {
    const git = async (...args) => (await run("git", args, { cwd: from, env })).stdout.trim();
    const repo = `owner/${name}`;
    const base = await git("branch", "--show-current");
    const pushUrl = `${url.replace("//", `//owner:${tokens.owner}@`)}/${repo}.git`;
    await api("POST", "/user/repos", { name, private: isPrivate, default_branch: base });
    await api("PUT", `/repos/${repo}/collaborators/reviewer`, { permission: "write" });
    await git("push", "--quiet", "--all", pushUrl);
    // Gitea takes note of a push in the background, and until then treats the repository as empty.
    await vi.waitUntil(async () => !(await api("GET", `/repos/${repo}`)).empty, { timeout: 30_000 });
    const driver = driveRepository(name, (method, path, ...rest) => api(method, `/repos/${repo}${path}`, ...rest));
    return { repo, cloneUrl: `${url}/${repo}.git`, pushUrl, ...driver };
  }

  await vi
    .waitFor(() => api("GET", "/user"), { timeout: 60_000 })
    .catch(async (cause) => {
      await stop();
      throw new Error(`Gitea did not start:\n${log}`, { cause });
    });
  return { kind: "gitea", url, token: tokens.owner, tokens, issueToken, api, createRepo, stop };
}

const reviewEvents = { approve: "APPROVED", changes: "REQUEST_CHANGES", comment: "COMMENT" };

function driveRepository(repoName, api) {
  async function list(path, query = "", page = 1) {
    const rows = (await api("GET", `${path}?page=${page}${query}`)) ?? [];
    return rows.length === 0 ? [] : [...rows, ...(await list(path, query, page + 1))];
  }

  function review(number, { verdict, author = "reviewer", body = "Reviewed.", comments = [] }) {
    const inline = comments.map(({ path, line, body }) => ({ path, new_position: line, body }));
    return api("POST", `/pulls/${number}/reviews`, { event: reviewEvents[verdict], body, comments: inline }, author);
  }

  async function createLabel(name) {
    const known = (await list("/labels")).find((label) => label.name === name);
    return known ?? api("POST", "/labels", { name, color: "#ededed" });
  }

  async function labelIssue(number, labels) {
    for (const name of labels) await createLabel(name);
    await api("PUT", `/issues/${number}/labels`, { labels });
  }

  const assign = (number, assignees) => api("PATCH", `/issues/${number}`, { assignees });
  const comment = (number, body, author) => api("POST", `/issues/${number}/comments`, { body }, author);

  return {
    async createIssue({ title, body, author = "owner", labels, assignees }) {
      const { number, html_url } = await api("POST", "/issues", { title, body }, author);
      if (labels) await labelIssue(number, labels);
      if (assignees) await assign(number, assignees);
      return { number, url: html_url };
    },
    comment,
    assign,
    createLabel,
    labelIssue,
    blockIssue: (number, index) =>
      api("POST", `/issues/${number}/dependencies`, { owner: "owner", repo: repoName, index }),
    closeIssue: (number) => api("PATCH", `/issues/${number}`, { state: "closed" }),
    issueIsOpen: async (number) => (await api("GET", `/issues/${number}`)).state === "open",

    setCheck(sha, name, result, log = "") {
      const state = { passed: "success", failed: "failure", pending: "pending" }[result];
      return api("POST", `/statuses/${sha}`, { context: name, state, description: log });
    },
    requireChecks: (branch, names) =>
      api("POST", "/branch_protections", {
        rule_name: branch,
        enable_status_check: true,
        status_check_contexts: names,
      }),
    protectBranch: (branch) => api("POST", "/branch_protections", { rule_name: branch }),
    allowMergeMethods: (methods) =>
      api("PATCH", "", {
        has_pull_requests: true,
        allow_squash_merge: methods.includes("squash"),
        allow_merge_commits: methods.includes("merge"),
        allow_rebase: methods.includes("rebase"),
      }),

    async createPull({ branch, base = "main", title = "Their change", body = "", author = "reviewer", fork = false }) {
      if (fork) await api("POST", "/forks", {}, author);
      const head = fork ? `${author}:${branch}` : branch;
      const { number, html_url } = await api("POST", "/pulls", { head, base, title, body }, author);
      return { number, url: html_url };
    },
    commentOnPull: comment,
    requestReview: (number, reviewers) => api("POST", `/pulls/${number}/requested_reviewers`, { reviewers }),
    review,
    requestChanges: (number) => review(number, { verdict: "changes" }),
    approve: (number) => review(number, { verdict: "approve" }),
    commentInReview: (number) => review(number, { verdict: "comment" }),
    closePull: (number) => api("PATCH", `/pulls/${number}`, { state: "closed" }),
    async markDraft(number) {
      const { title } = await api("GET", `/pulls/${number}`);
      await api("PATCH", `/pulls/${number}`, { title: `WIP: ${title}` });
    },
    async pulls() {
      const rows = await list("/pulls", "&state=all");
      return rows
        .toSorted((a, b) => a.number - b.number)
        .map(({ number, state, merged, head, base, title, body }) => ({
          number,
          state: merged ? "merged" : state,
          head: head.sha,
          branch: head.label,
          base: base.ref,
          title,
          body,
        }));
    },

    async readFile(ref, path) {
      const { content } = await api("GET", `/contents/${path}?ref=${encodeURIComponent(ref)}`);
      return Buffer.from(content, "base64").toString();
    },
    branches: async () => (await api("GET", "/git/refs/heads")).map(({ ref }) => ref.replace("refs/heads/", "")),
  };
}
