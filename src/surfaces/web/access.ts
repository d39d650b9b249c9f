import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { Context as Exchange, MiddlewareHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { DashboardOptions } from "../../runtime/context.js";
import { isOwnHost } from "../listen.js";

// There is no cookie. A browser sends one to every port of a host, and so would hand it to a ticket's own services,
// which run what an agent wrote. The page keeps its token in storage, which is per port, and sends it as a header.

const MOST_FAILURES = 10;
const FAILURE_WINDOW_MS = 60_000;

export const refuse = (c: Exchange, status: ContentfulStatusCode, code: string, message: string, next: string) =>
  c.json({ problems: [{ code, message, next }] }, status);

/** Another site can point a name of its own at this machine, or post to it. It cannot forge these two headers. */
export const ownOriginOnly =
  (listening: string): MiddlewareHandler =>
  async (c, next) => {
    if (!isOwnHost(c.req.url, listening))
      return refuse(
        c,
        403,
        "wrong_host",
        "This is not the dashboard's host.",
        "Use the address that t3 admin printed.",
      );
    const origin = c.req.header("origin");
    if (origin !== undefined && origin.replace(/^https?:\/\//, "") !== new URL(c.req.url).host)
      return refuse(c, 403, "foreign_origin", "The request came from another site.", "Use the dashboard's own pages.");
    return next();
  };

const digest = (...parts: unknown[]) => hash("sha256", JSON.stringify(parts), "buffer");

const tokenOf = (c: Exchange) => c.req.header("authorization")?.replace(/^Bearer /, "") ?? "";

/** Sessions are kept in memory, so that none is on disk for an agent to read, and all end with the process. */
export function createSessions({ user, password }: DashboardOptions, now: () => number) {
  const tokens = new Set<string>();
  let failures: number[] = [];
  const isSignedIn = (c: Exchange) => tokens.has(tokenOf(c));

  const required: MiddlewareHandler = async (c, next) =>
    isSignedIn(c) ? next() : refuse(c, 401, "signed_out", "You are not signed in.", "Sign in.");

  function signIn(c: Exchange, given: Record<string, unknown>) {
    failures = failures.filter((at) => at > now() - FAILURE_WINDOW_MS);
    if (failures.length >= MOST_FAILURES)
      return refuse(c, 429, "too_many_attempts", "There have been too many attempts.", "Try again in a minute.");
    if (!timingSafeEqual(digest(given.user, given.password), digest(user, password))) {
      failures.push(now());
      return refuse(c, 401, "wrong_password", "That user or password is wrong.", "See what t3 admin printed.");
    }
    const token = randomBytes(32).toString("base64url");
    tokens.add(token);
    return c.json({ token });
  }

  return { required, isSignedIn, signIn, signOut: (c: Exchange) => tokens.delete(tokenOf(c)) };
}
