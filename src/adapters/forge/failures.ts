import * as z from "zod";
import type { HostedRepo } from "../../core/ports/forge.js";
import { RateLimited } from "../../core/ports/rate-limits.js";
import { type Failure, failed } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";

export interface Reply {
  /** The method and path that were asked for. */
  request: string;
  status: number;
  headers: Headers;
  text: string;
}

const complaint = z.object({
  // GitLab's may be a list, or an object of lists by field.
  message: z
    .union([
      z.string(),
      z.array(z.string()).transform((lines) => lines.join(", ")),
      z.record(z.string(), z.unknown()).transform((fields) => JSON.stringify(fields)),
    ])
    .optional(),
  error: z.string().optional(),
  error_description: z.string().optional(),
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
  const words = clip(
    oneLine([data?.message, data?.error, data?.error_description, ...details].filter(Boolean).join(": ")),
    400,
  );
  return words.replace(/\.$/, "") || `HTTP ${status}`;
}

/** The server has no such thing, or keeps it from this token. */
export const isHidden = ({ status }: Reply): boolean => status === 403 || status === 404;

export type Failures = ReturnType<typeof failuresOf>;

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

  const limited = (message: string) => (resetsAt: number) => {
    const minutes = Math.max(1, Math.ceil((resetsAt - Date.now()) / 60_000));
    return new RateLimited(resetsAt, { message, next: `Run the same command again in ${minutes} min.` });
  };

  const declined = (what: string, reason: string) =>
    failed("forge_error", `${url} could not ${what}: ${reason}.`, "Put that right, then run the same command again.");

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
    // A gateway gave up, and the forge behind it may not have. Cloudflare's statuses for that go up to 530.
    if (status >= 502 || status === 408) return unreachable(`it answered HTTP ${status}`);
    // Gitea forbids some things without a word.
    const isBareRefusal = status === 403 && reply.text === "";
    if (status < 500 && !isBareRefusal && jsonOf(reply.text) === undefined) {
      return notUnderstood(request, `a page that is not JSON (HTTP ${status})`);
    }
    if (status === 403) return tokenRejected(`${url} does not allow the token to ${request}: ${reason}.`);
    if (status === 404 || status === 410) {
      const [, noun, number] = /^GET .*\/(issues|pulls|merge_requests)\/(\d+)$/.exec(request) ?? [];
      const what = number
        ? `no ${noun === "issues" ? "issue" : "pull request"} ${number} in ${repo}`
        : `nothing at ${request}`;
      const message = `${url} has ${what}, or hides it from the token.`;
      return failed("forge_not_found", message, `Check the address, and that the token has access to ${repo}.`);
    }
    if (status < 500) return declined(request, reason);
    return failed("forge_error", `${url} could not ${request}: ${reason}.`, "Run the same command again later.");
  }

  return {
    tokenRejected,
    unreachable,
    notUnderstood,
    declined,
    explain,
    rateLimited: limited(`The rate limit of ${url} is used up.`),
    reserveReached: limited(`What is left of the rate limit of ${url} is kept for your own commands.`),
    archived: () => failed("forge_error", `${repo} is archived, so it is read-only.`, `Unarchive ${url}/${repo}.`),
    cannotPush: () => tokenRejected(`The token may read ${repo}, but not push to it.`),
  };
}
