import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import type { HostedRepo } from "../../core/ports/forge.js";
import { messageOf } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import { failuresOf, jsonOf, pauseAskedBy, type Reply } from "./failures.js";

const TIMEOUT_MS = 30_000;
const RETRY_DELAYS_MS = [200, 800];
/** A rate limit that ends this soon is waited out. */
const SHORT_PAUSE_MS = 5000;
const MOST_PAGES = 1000;
const KEPT_REPLIES = 200;
const KEPT_LOG_CHARACTERS = 64_000;

/** How one kind of forge differs from the others in plain HTTP. */
export interface Dialect {
  /** The repository's address in the API. Every path is relative to it. */
  root: string;
  headers: Record<string, string>;
  /** The query that asks for the largest page. */
  pageSize: Query;
  isLastPage(rows: number, headers: Headers): boolean;
}

type Query = Record<string, string>;

interface Call {
  method: "GET" | "POST" | "PATCH" | "PUT";
  path: string;
  body?: object;
  /** A log lives elsewhere, is not JSON, and may be huge. */
  isLog?: boolean;
}

/** Tags a path, so that each value in it stays one segment. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

export const repoRoute = (repo: string): string => `/repos/${repo.split("/").map(encodeURIComponent).join("/")}`;

async function endOf(response: Response): Promise<string> {
  let text = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text = (text + chunk).slice(-KEPT_LOG_CHARACTERS);
  }
  return text;
}

export type Api = ReturnType<typeof createApi>;

/**
 * One repository's REST API. The token goes to `dialect.root` and nowhere else: pages are asked for by number, and
 * redirects are reported, because following one turns a write into a GET or reads another repository's issue.
 */
export function createApi(repo: HostedRepo, token: string, signal: AbortSignal, dialect: Dialect) {
  const failures = failuresOf(repo);
  const remembered = new Map<string, Reply>();
  let pausedUntil = 0;

  /** One round trip. Trouble with the connection is returned, for the caller to retry or report. */
  async function exchange({ method, path, body, isLog }: Call, etag?: string | null): Promise<Reply | string> {
    const url = dialect.root + path;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, {
        method,
        headers: {
          ...dialect.headers,
          authorization: `Bearer ${token}`,
          "user-agent": "teatree",
          ...(etag && { "if-none-match": etag }),
          ...(body && { "content-type": "application/json" }),
        },
        ...(body && { body: JSON.stringify(body) }),
        // fetch drops the token when it follows a redirect to another origin.
        redirect: isLog ? "follow" : "manual",
        signal: AbortSignal.any([signal, timeout]),
      });
      const { status, headers, ok } = response;
      const text = await (isLog ? endOf(response) : response.text());
      const request = `${method} ${new URL(url).pathname}`;
      return { request, status, headers, text: ok && !isLog ? text : text.replaceAll(token, "[token]") };
    } catch (error) {
      signal.throwIfAborted();
      if (timeout.aborted) return `no answer in ${TIMEOUT_MS / 1000} seconds`;
      const cause = (error instanceof Error && error.cause) || error;
      return oneLine(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause));
    }
  }

  /** Reads are retried. A write is sent once, because a lost reply does not mean that nothing happened. */
  async function send(call: Call, etag?: string | null): Promise<Reply> {
    // fetch would quote such a token in its error.
    if (!/^[!-~]+$/.test(token)) throw failures.tokenRejected("The token is empty, or holds a space or line break.");
    const delays = call.method === "GET" ? [...RETRY_DELAYS_MS] : [];
    for (;;) {
      const pause = pausedUntil - Date.now();
      if (pause > SHORT_PAUSE_MS) throw failures.rateLimited(pause);
      if (pause > 0) await sleep(pause, undefined, { signal });

      const reply = await exchange(call, etag);
      const delay = delays.shift();
      if (typeof reply === "string") {
        if (delay === undefined) throw failures.unreachable(reply);
      } else {
        const asked = pauseAskedBy(reply);
        if (asked === undefined && (reply.status < 500 || delay === undefined)) return reply;
        if (asked !== undefined) pausedUntil = Date.now() + asked;
        if (delay === undefined) throw failures.rateLimited(Math.max(asked ?? 0, 1));
      }
      await sleep(delay, undefined, { signal });
    }
  }

  /** Always asks the forge, but a reply that has not changed costs no quota. */
  async function get(path: string): Promise<Reply> {
    const known = remembered.get(path);
    const fresh = await send({ method: "GET", path }, known?.headers.get("etag"));
    const reply = fresh.status === 304 && known ? known : fresh;
    remembered.delete(path);
    if (reply.status === 200 && reply.headers.has("etag")) remembered.set(path, reply);
    const [oldest] = remembered.keys();
    if (oldest !== undefined && remembered.size > KEPT_REPLIES) remembered.delete(oldest);
    return reply;
  }

  /** Throws unless the reply is a success of the expected shape. An empty one is `undefined`. */
  function parse<T>(reply: Reply, schema: z.ZodType<T>): T {
    const json = jsonOf(reply.text);
    if (reply.status >= 300 || (json === undefined && reply.text !== "")) throw failures.explain(reply);
    const { success, data, error } = schema.safeParse(json);
    if (success) return data;
    throw failures.notUnderstood(reply.request, `an unexpected ${error.issues[0]?.path.join(".") || "body"}`);
  }

  /** Every row of a list, a page at a time. `absent` recognises a refusal that only means "there is no such list". */
  async function* rows<T>(path: string, schema: z.ZodType<T[]>, query: Query = {}, absent?: (reply: Reply) => boolean) {
    for (let page = 1; page <= MOST_PAGES; page++) {
      const search = new URLSearchParams({ ...query, ...dialect.pageSize, page: String(page) });
      const reply = await get(`${path}?${search.toString()}`);
      if (page === 1 && absent?.(reply)) return;
      const found = parse(reply, schema);
      yield* found;
      if (dialect.isLastPage(found.length, reply.headers)) return;
    }
    throw failures.notUnderstood(`GET ${path}`, `more than ${MOST_PAGES} pages`);
  }

  async function list<T>(...args: Parameters<typeof rows<T>>): Promise<T[]> {
    const all: T[] = [];
    for await (const row of rows(...args)) all.push(row);
    return all;
  }

  /** The end of an Actions job's log. Undefined when it has expired, or is out of the token's or the network's reach. */
  async function readJobLog(job: number): Promise<string | undefined> {
    const reply = await exchange({ method: "GET", path: route`/actions/jobs/${job}/logs`, isLog: true });
    if (typeof reply === "string" || reply.status !== 200) return undefined;
    return reply.text.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
  }

  return {
    failures,
    get,
    parse,
    rows,
    list,
    readJobLog,
    read: async <T>(path: string, schema: z.ZodType<T>) => parse(await get(path), schema),
    write: (method: Exclude<Call["method"], "GET">, path: string, body: object) => send({ method, path, body }),
  };
}
