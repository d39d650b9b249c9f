import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

export const ok = (body, status = 200) => ({ status, body });
export const refuse = (status, message, more) => ({ status, body: { message, ...more } });

export async function listen(handle) {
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

/** As on the forges, the tag covers the body and not the links. */
export function withETag(request, reply) {
  if (request.method !== "GET" || reply.status !== 200) return reply;
  const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.body)).digest("hex")}"`;
  if (request.headers["if-none-match"] === etag) return { status: 304, headers: { etag } };
  return { ...reply, headers: { ...reply.headers, etag } };
}

/** The page of `rows` that a query asks for, and the number of the next one if there is any. */
export function pageOf(query, rows, usualSize) {
  const size = Math.min(Number(query.per_page ?? usualSize), 100);
  const page = Number(query.page ?? 1);
  return { rows: rows.slice((page - 1) * size, page * size), next: page * size < rows.length ? page + 1 : undefined };
}

/** Routes from handlers that are keyed by "METHOD /path/{parameter}", with each path below `prefix`. */
export const routesOf = (root, prefix, handlers) =>
  Object.entries(handlers).map(([key, handle]) => {
    const [method, below] = key.split(" ");
    const template = prefix + below;
    const pattern = new RegExp(`^${root}${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
    return { method, template, pattern, handle };
  });
