import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { serveGit } from "./git.js";
import { listen, refuse, withETag } from "./http.js";
import { accounts } from "./repository.js";

const gitPath = /^\/(.+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

const missingPage = { status: 404, headers: { "content-type": "text/html" }, body: "<html>Page not found</html>" };

/** A pattern is a regular expression over "METHOD /path", or a function of the request. */
const matches = (pattern, request) =>
  pattern instanceof RegExp ? pattern.test(`${request.method} ${request.path}`) : pattern(request);

/**
 * A forge on loopback, backed by real git repositories. It lives in the test's own process, so its clients must not
 * block. `stop` throws if it was asked for a part of the API that it lacks, or a hook threw.
 *
 * `answer(route, call)` runs one of `routes` for a request that has a valid token. Beside the request, the call has
 * `params`, `repositories` (those that the account may see) and `storeLog`.
 */
export async function startFake({ kind, subPath = "", routes, answer, Repository, drive, quotaPrefix }) {
  const dir = await mkdtemp(join(tmpdir(), `t3-${kind}-`));
  const credentials = new Map();
  const repositories = [];
  const requests = [];
  const hooks = [];
  const faults = [];
  const logs = [];
  const surprises = [];
  let quota;

  function issueToken(account, grant = {}) {
    const token = `dummy-${account}-${randomBytes(8).toString("hex")}`;
    credentials.set(token, { account, grant });
    return token;
  }

  function credentialOf(authorization = "") {
    const [scheme, value = ""] = authorization.split(" ");
    return credentials.get(/^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":")[1] : value);
  }

  const visibleTo = (account) => repositories.filter((repo) => repo.permissionOf(account) !== "none");

  async function answerGit(request, fullName, service) {
    const repo = visibleTo(request.account).find((each) => each.isNamed(fullName));
    const isPush = (request.query.service ?? service) === "git-receive-pack";
    if (!request.account && (isPush || !repo || request.headers.authorization)) {
      return { status: 401, headers: { "www-authenticate": `Basic realm="${kind}"` }, body: "Authentication failed." };
    }
    if (!repo) return { status: 404, body: "Repository not found." };
    if (isPush && (repo.archived || request.grant.readOnly || !repo.mayPush(request.account)))
      return { status: 403, body: "Permission denied." };
    if (service !== "git-receive-pack") return serveGit(repo.directory, service, request);
    const [reply, moved] = await repo.inTurn(async () => [
      await serveGit(repo.directory, service, request),
      await repo.followBranches(),
    ]);
    for (const push of moved) await repo.onPush(push);
    return reply;
  }

  /** An unchanged reply is free. */
  async function metered(work) {
    if (!quota) return work();
    const isSpent = quota.remaining === 0;
    const reply = isSpent ? refuse(429, "API rate limit exceeded") : await work();
    if (!isSpent && reply.status !== 304) quota.remaining--;
    const figures = { limit: quota.limit, remaining: quota.remaining, reset: quota.resetsAt / 1000 };
    const headers = Object.entries(figures).map(([name, figure]) => [quotaPrefix + name, figure]);
    return { ...reply, headers: { ...reply.headers, ...Object.fromEntries(headers) } };
  }

  function answerApi(request, path) {
    const route = routes.find(({ method, pattern }) => method === request.method && pattern.test(path));
    if (!route) throw new Error(`The ${kind} fake has no route for ${request.method} ${path}.`);
    request.route = route.template;
    if (!request.account) return refuse(401, "Bad credentials");
    const groups = Object.entries(route.pattern.exec(path).groups ?? {});
    const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
    const storeLog = (log) => `${storage.url}/${logs.push(log) - 1}`;
    const call = { ...request, params, storeLog, serverUrl: url, repositories: visibleTo(request.account) };
    return metered(async () => withETag(request, await answer(route, call)));
  }

  function act(request) {
    if (!request.path.startsWith(`${subPath}/`)) return missingPage;
    const path = request.path.slice(subPath.length);
    if (path.startsWith("/api/")) return answerApi(request, path);
    const [, fullName, service] = gitPath.exec(path) ?? [];
    return service ? answerGit(request, fullName, service) : missingPage;
  }

  /** Undefined drops the connection. */
  async function replyTo(request) {
    for (const { pattern, hook } of hooks) if (matches(pattern, request)) await hook(request);
    const fault = faults.find(({ pattern, times }) => times > 0 && matches(pattern, request));
    if (!fault) return act(request);
    fault.times--;
    if (fault.drop === "after") await act(request);
    return fault.drop ? undefined : { ...refuse(fault.status, fault.message ?? "Something went wrong"), ...fault };
  }

  async function serve(incoming, response) {
    const { method, headers } = incoming;
    const { href, pathname: path, searchParams } = new URL(site.url + incoming.url);
    const query = Object.fromEntries(searchParams);
    const request = { method, headers, url: href, path, query, ...credentialOf(headers.authorization) };
    request.bytes = await buffer(incoming).catch(() => undefined);
    if (!request.bytes) return;
    if (headers["content-type"] === "application/json") request.body = JSON.parse(request.bytes);
    requests.push(request);

    const reply = await replyTo(request);
    if (!reply) return void response.destroy();
    Object.assign(request, { status: reply.status, reply: reply.body });
    const isJson = typeof reply.body === "object" && !Buffer.isBuffer(reply.body);
    response.writeHead(reply.status, { "content-type": isJson ? "application/json" : "text/plain", ...reply.headers });
    response.end(isJson ? JSON.stringify(reply.body) : reply.body);
  }

  const site = await listen((incoming, response) =>
    serve(incoming, response).catch((error) => {
      surprises.push(error);
      response.writeHead(400).end(JSON.stringify({ message: error.message }));
    }),
  );

  // Logs are kept on another origin, which must never see a token.
  const storage = await listen((incoming, response) => {
    if (incoming.headers.authorization) surprises.push(new Error("A token was sent to the storage of logs."));
    response.end(logs[incoming.url.slice(1)]);
  });

  const url = site.url + subPath;
  const tokens = Object.fromEntries(accounts.map((name) => [name, issueToken(name)]));

  return {
    kind,
    url,
    token: tokens.owner,
    tokens,

    /** Another token for an account. `grant` may be `{ readOnly }` or `{ fineGrained }`, and on GitHub also `{ app }`. */
    issueToken,

    /** Every request so far, git's too: `{ method, path, query, headers, body, account, status, reply }`. */
    requests,

    /**
     * Spoils the next matching request, or the next `times` of them. `{ status, message?, headers?, body? }` answers
     * without acting. `{ drop: "before" }` hangs up without acting, and `{ drop: "after" }` acts and then hangs up.
     */
    fail: (pattern, fault) => void faults.push({ pattern, times: 1, ...fault }),

    /** Awaits `hook(request)` just before each matching request is handled. The hook may itself push. */
    before: (pattern, hook) => void hooks.push({ pattern, hook }),

    /** Starts to meter the API, with `{ limit, remaining, resetsAt }` for all accounts together. */
    setQuota: (figures) => void (quota = { ...figures }),

    async createRepo(name, { from, owner, private: isPrivate = true }) {
      const repo = new Repository({ serverUrl: url, name, owner, isPrivate, directory: join(dir, `${name}.git`) });
      await repo.importFrom(from);
      repositories.push(repo);
      const cloneUrl = `${url}/${repo.fullName}.git`;
      const pushUrl = cloneUrl.replace("//", `//owner:${tokens.owner}@`);
      return { repo: repo.fullName, cloneUrl, pushUrl, ...drive(repo) };
    },

    stop: async () => {
      await Promise.all([site.close(), storage.close()]);
      await Promise.all(repositories.map((repo) => repo.inTurn(() => {})));
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
      if (surprises.length > 0) throw surprises[0];
    },
  };
}
