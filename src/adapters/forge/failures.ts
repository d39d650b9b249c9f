import * as z from "zod";
import type { HostedRepo } from "../../core/ports/forge.js";
import { type Failure, failed } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";

export interface Reply {
  /** The method and path that were asked for. */
  request: string;
  status: number;
  headers: Headers;
  text: string;
}

const DEFAULT_PAUSE_MS = 60_000;

const complaint = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).nullish(),
});

/** Undefined unless the text is JSON. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The forge's own words for a refusal, on one line. */
export function reasonOf({ status, text }: Reply): string {
  const { data } = complaint.safeParse(jsonOf(text));
  const details = (data?.errors ?? []).map((error) => (typeof error === "string" ? error : error.message));
  const words = clip(oneLine([data?.message, ...details].filter(Boolean).join(": ")), 400);
  return words.replace(/\.$/, "") || `HTTP ${status}`;
}

/** The server has no such thing, or keeps it from this token. */
export const isHidden = ({ status }: Reply): boolean => status === 403 || status === 404;

/** How many milliseconds the forge wants to be left alone. Undefined unless the reply is about a rate limit. */
export function pauseAskedBy(reply: Reply): number | undefined {
  const { status, headers } = reply;
  if (status !== 403 && status !== 429) return undefined;
  const retryAfter = Number.parseInt(headers.get("retry-after") ?? "") * 1000;
  if (retryAfter >= 0) return retryAfter;
  if (headers.get("x-ratelimit-remaining") === "0") {
    const untilReset = Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now();
    return untilReset > 0 ? untilReset : DEFAULT_PAUSE_MS;
  }
  return status === 429 || /rate limit/i.test(reasonOf(reply)) ? DEFAULT_PAUSE_MS : undefined;
}

/** Everything that can go wrong between t3 and one repository's forge, in words. */
export function failuresOf({ kind, url, repo }: HostedRepo) {
  const tokenAdvice = `Give t3 a token for ${url} that can read and write the code, issues and pull requests of ${repo}, and read its checks.`;

  const tokenRejected = (message: string) => failed("forge_token_rejected", message, tokenAdvice);

  const unreachable = (why: string) =>
    failed(
      "forge_unreachable",
      `Could not reach ${url}: ${why}.`,
      "Check the address and your connection, then run the same command again.",
    );

  const rateLimited = (pauseMs: number) =>
    failed(
      "forge_rate_limited",
      `The rate limit of ${url} is used up.`,
      `Run the same command again in ${Math.ceil(pauseMs / 60_000)} min.`,
    );

  const notUnderstood = (request: string, what: string) =>
    failed(
      "forge_error",
      `${url} answered ${request} with ${what}.`,
      `Check that ${url} is the address of a ${kind} server, with no sign-in page in front of its API.`,
    );

  const redirected = ({ request, headers }: Reply) =>
    failed(
      "forge_not_found",
      `${url} redirects ${request} to ${oneLine(headers.get("location") ?? "nowhere").replace(/\?.*/, "")}.`,
      `The repository or issue may have moved. Open ${url}/${repo} in a browser, and use the address it leads to in the git remote and the overlay.`,
    );

  /** Why a reply is not the success that was hoped for. */
  function explain(reply: Reply): Failure {
    const { request, status } = reply;
    const reason = reasonOf(reply);
    if (status >= 300 && status < 400) return redirected(reply);
    if (status === 401) return tokenRejected(`${url} rejected the token: ${reason}.`);
    if ([502, 503, 504].includes(status)) return unreachable(`it answered HTTP ${status}`);
    if (status < 500 && jsonOf(reply.text) === undefined) {
      return notUnderstood(request, `a page that is not JSON (HTTP ${status})`);
    }
    if (status === 403) return tokenRejected(`${url} does not allow the token to ${request}: ${reason}.`);
    if (status === 404 || status === 410) {
      const message = `${url} has nothing at ${request}, or hides it from the token.`;
      return failed("forge_not_found", message, `Check the address, and that the token has access to ${repo}.`);
    }
    const next =
      status < 500 ? "Put that right, then run the same command again." : "Run the same command again later.";
    return failed("forge_error", `${url} could not ${request}: ${reason}.`, next);
  }

  return { tokenRejected, unreachable, rateLimited, notUnderstood, explain };
}
