import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { serveGit } from "./git.js";
import { driveRepository } from "./remote.js";
import { Repository } from "./repository.js";
import { answer, notFound, refuse, routes } from "./routes.js";
import { accounts } from "./shapes.js";

const gitPath = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

const page = (status, text) => ({ status, headers: { "content-type": "text/html" }, body: `<html>${text}</html>` });

async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** A pattern is a regular expression over "METHOD /path", or a function of the request. */
const matches = (pattern, request) =>
  pattern instanceof RegExp ? pattern.test(`${request.method} ${request.path}`) : pattern(request);

/** As on GitHub, the tag covers the body and not the links. */
function withETag(request, reply) {
  if (request.method !== "GET" || reply.status !== 200) return reply;
  const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.body)).digest("hex")}"`;
  if (request.headers["if-none-match"] === etag) return { status: 304, headers: { etag } };
  return { ...reply, headers: { ...reply.headers, etag } };
}

/**
 * A GitHub Enterprise Server on loopback, backed by real git repositories. It lives in the test's own process, so its
 * clients must not block. `stop` throws if it was asked for a part of the API that it lacks, or a hook threw.
 */
export async function startGitHub() {
  const dir = await mkdtemp(join(tmpdir(), "t3-github-"));
  const tokens = Object.fromEntries(accounts.map((name) => [name, `dummy-${name}-${randomBytes(8).toString("hex")}`]));
  const repositories = new Map();
  const requests = [];
  const hooks = [];
  const faults = [];
  const logs = [];
  const surprises = [];

  function accountOf(authorization = "") {
    const [scheme, value = ""] = authorization.split(" ");
    const token = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":")[1] : value;
    return accounts.find((name) => tokens[name] === token);
  }

  function visibleRepository(fullName, account) {
    const repo = repositories.get(fullName.toLowerCase());
    return repo?.permissionOf(account) === "none" ? undefined : repo;
  }

  async function answerGit(request, fullName, service) {
    const repo = visibleRepository(fullName, request.account);
    const isPush = (request.query.service ?? service) === "git-receive-pack";
    if (!request.account && (isPush || !repo || request.headers.authorization)) {
      return { status: 401, headers: { "www-authenticate": 'Basic realm="GitHub"' }, body: "Authentication failed." };
    }
    if (!repo) return { status: 404, body: "Repository not found." };
    if (isPush && (repo.archived || !repo.mayPush(request.account))) return { status: 403, body: "Permission denied." };
    if (service !== "git-receive-pack") return serveGit(repo.directory, service, request);
    const [reply, moved] = await repo.inTurn(async () => [
      await serveGit(repo.directory, service, request),
      await repo.followBranches(),
    ]);
    for (const push of moved) await repo.onPush(push);
    return reply;
  }

  async function answerApi(request) {
    const route = routes.find(({ method, pattern }) => method === request.method && pattern.test(request.path));
    if (!route) throw new Error(`The GitHub fake has no route for ${request.method} ${request.path}.`);
    request.route = route.template;
    if (!request.headers["user-agent"]) return refuse(403, "Please make sure your request has a User-Agent header.");
    if (!request.account) return refuse(401, "Bad credentials");
    const groups = Object.entries(route.pattern.exec(request.path).groups);
    const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
    const repo = visibleRepository(`${params.owner}/${params.repo}`, request.account);
    if (!repo) return notFound;
    const storeLog = (log) => `${storage.url}/${logs.push(log) - 1}`;
    return withETag(request, await repo.inTurn(() => answer(route, { ...request, repo, params, storeLog })));
  }

  function act(request) {
    if (request.path.startsWith("/api/v3/")) return answerApi(request);
    const [, fullName, service] = gitPath.exec(request.path) ?? [];
    return service ? answerGit(request, fullName, service) : page(404, "Page not found");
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
    const url = new URL(site.url + incoming.url);
    const request = { method, headers, url: url.href, path: url.pathname, query: Object.fromEntries(url.searchParams) };
    request.account = accountOf(headers.authorization);
    request.bytes = await buffer(incoming).catch(() => undefined);
    if (!request.bytes) return;
    if (method !== "GET" && request.path.startsWith("/api/")) request.body = JSON.parse(request.bytes);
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

  // GitHub keeps logs on another origin, which must never see a token.
  const storage = await listen(({ url, headers }, response) => {
    if (headers.authorization) surprises.push(new Error("A token was sent to the storage of logs."));
    response.end(logs[url.slice(1)]);
  });

  return {
    kind: "github",
    url: site.url,
    token: tokens.owner,
    tokens,

    /** Every request so far, git's too: `{ method, path, query, headers, body, account, status, reply }`. */
    requests,

    /**
     * Spoils the next matching request, or the next `times` of them. `{ status, message?, headers?, body? }` answers
     * without acting. `{ drop: "before" }` hangs up without acting, and `{ drop: "after" }` acts and then hangs up.
     */
    fail: (pattern, fault) => void faults.push({ pattern, times: 1, ...fault }),

    /** Awaits `hook(request)` just before each matching request is handled. The hook may itself push. */
    before: (pattern, hook) => void hooks.push({ pattern, hook }),

    async createRepo(name, { from, private: isPrivate = true }) {
      const repo = new Repository({ serverUrl: site.url, name, isPrivate, directory: join(dir, `${name}.git`) });
      await repo.importFrom(from);
      repositories.set(repo.fullName.toLowerCase(), repo);
      const cloneUrl = `${site.url}/${repo.fullName}.git`;
      const pushUrl = cloneUrl.replace("//", `//owner:${tokens.owner}@`);
      return { repo: repo.fullName, cloneUrl, pushUrl, ...driveRepository(repo) };
    },

    stop: async () => {
      await Promise.all([site.close(), storage.close()]);
      await Promise.all([...repositories.values()].map((repo) => repo.inTurn(() => {})));
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
      if (surprises.length > 0) throw surprises[0];
    },
  };
}
