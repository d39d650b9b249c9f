import * as z from "zod";
import type { ForgeOptions, HostedRepo } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { DAY_MS } from "../../core/time.js";
import { failuresOf, jsonOf, type Reply } from "./failures.js";
import { createMemory } from "./memory.js";
import { createQuota, DEFAULT_PAUSE_MS } from "./quota.js";
import { type Call, createTransport } from "./transport.js";

const MOST_PAGES = 1000;
const PUSH_CONFIRMED_MS = DAY_MS;

export type Query = Record<string, string>;

/** How one kind of forge differs from the others in plain HTTP. */
export interface Dialect {
  /** The address of the REST API. */
  server: string;
  /** The repository's path below it. */
  repoPath: string;
  headers: Record<string, string>;
  /** The query that asks for the largest page. */
  pageSize: Query;
  isLastPage(rows: number, headers: Headers): boolean;
  writeGapMs?: number;
}

/** The arguments of every hosted forge's constructor. */
export type Connection = [repo: HostedRepo, token: string, signal: AbortSignal, options?: ForgeOptions];

function segment(value: string | number): string {
  // However they are escaped, these would name the parent of the thing that was meant.
  if (!/^\.{0,2}$/.test(String(value))) return encodeURIComponent(value);
  throw badUsage("bad_name", `A forge's API cannot be asked about the name "${value}".`, "Use another name.");
}

/** Tags a path, so that each value in it stays one segment. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map(segment));

export const encodedPath = (repo: string): string => repo.split("/").map(segment).join("/");

const graphqlSchema = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ message: z.string(), type: z.string().optional() })).default([]),
});

export type Api = ReturnType<typeof createApi>;

/** One repository's API. The token goes to its forge and nowhere else: pages are asked for by number, not by link. */
export function createApi([repo, token, signal, { cache, reserve } = {}]: Connection, dialect: Dialect) {
  const failures = failuresOf(repo);
  const memory = createMemory(dialect.server, token, cache);
  const quota = createQuota(memory, failures, signal, { reserve, writeGapMs: dialect.writeGapMs });
  const transport = createTransport({ token, signal, headers: dialect.headers, failures, memory, quota });

  function check<T>({ request }: Reply, json: unknown, schema: z.ZodType<T>): T {
    const { success, data, error } = schema.safeParse(json);
    if (success) return data;
    throw failures.notUnderstood(request, `an unexpected ${error.issues[0]?.path.join(".") || "body"}`);
  }

  /** Throws unless the reply is a success of the expected shape. An empty one is `undefined`. */
  function parse<T>(reply: Reply, schema: z.ZodType<T>): T {
    const json = jsonOf(reply.text);
    if (reply.status >= 300 || (json === undefined && reply.text !== "")) throw failures.explain(reply);
    return check(reply, json, schema);
  }

  /** The calls whose paths are relative to `prefix`. */
  function below(prefix: string) {
    const root = dialect.server + prefix;
    const get = (path: string) => transport.get(root + path);

    /** Every row of a list, a page at a time. `absent` recognises a refusal that only means "there is no such list". */
    async function* rows<T>(
      path: string,
      schema: z.ZodType<T[]>,
      query: Query = {},
      absent?: (reply: Reply) => boolean,
    ) {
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

    return {
      get,
      rows,
      list,
      read: async <T>(path: string, schema: z.ZodType<T>) => parse(await get(path), schema),
      readLog: (path: string) => transport.getLog(root + path),
      write: (method: Exclude<Call["method"], "GET">, path: string, body?: object) =>
        transport.send({ method, url: root + path, body }),
    };
  }

  /** GraphQL refuses with HTTP 200, so the outcome is either the data or the forge's words for its refusal. */
  async function graphql<T>(query: string, variables: object, schema: z.ZodType<T>) {
    const url = `${dialect.server.replace(/\/api\/v\d$/, "/api")}/graphql`;
    const reply = await transport.send({ method: "POST", url, body: { query, variables } });
    const { data, errors } = parse(reply, graphqlSchema);
    if (errors.some(({ type }) => type?.startsWith("RATE_LIMIT")))
      throw failures.rateLimited(Date.now() + DEFAULT_PAUSE_MS);
    if (errors.length === 0) return { data: check(reply, data, schema) };
    return { refusal: clip(oneLine(errors.map(({ message }) => message).join("; ")), 400).replace(/\.$/, "") };
  }

  /**
   * An API tells what the account may do, which can be more than its token may. So this takes the first step of a
   * push, which changes nothing, and gives git's refusal if there is one. A success is remembered for a day.
   */
  async function pushRefusal(): Promise<Reply | undefined> {
    const url = `${repo.url.replace("//www.github.com", "//github.com")}/${encodedPath(repo.repo)}.git/info/refs`;
    if ((await memory.recallDeadline(url)) > Date.now()) return undefined;
    const headers = { accept: "*/*", authorization: `Basic ${btoa(`x-access-token:${token}`)}` };
    const reply = await transport.send({ method: "GET", url: `${url}?service=git-receive-pack`, headers });
    if (reply.status !== 200) return reply;
    await memory.keepDeadline(url, Date.now() + PUSH_CONFIRMED_MS);
    return undefined;
  }

  return { ...below(dialect.repoPath), server: below(""), below, failures, parse, graphql, pushRefusal };
}
