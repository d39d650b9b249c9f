import { setTimeout as sleep } from "node:timers/promises";
import { isHTTPResponseError } from "@notionhq/client";
import { RateLimited } from "../../core/ports/rate-limits.js";
import { Failure, failed, messageOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";

const REQUEST_TIMEOUT_MS = 60_000;
const LONGEST_WAIT_MS = 60_000;
const FIRST_WAIT_MS = 500;
const TRIES = 4;

/** Throttled and overloaded. Either way, Notion has not acted on the request. */
const turnedAway = [429, 529];
const stumbled = [500, 502, 503, 504];

/**
 * The client's own retries cannot be interrupted, and come back early when told to wait for over a minute. Redirects
 * are refused, since one would turn a write into a read.
 */
export const patientFetch = (signal: AbortSignal) =>
  async function send(url: string, init: RequestInit = {}, tries = 1): Promise<Response> {
    const again = (wait: number) => sleep(wait, undefined, { signal }).then(() => send(url, init, tries + 1));
    const backOff = FIRST_WAIT_MS * 2 ** (tries - 1);
    const isRepeatable = tries < TRIES && ["GET", "DELETE"].includes(init.method ?? "");
    let response;
    try {
      const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      response = await fetch(url, { ...init, redirect: "error", signal: AbortSignal.any([signal, timeout]) });
    } catch (error) {
      if (isRepeatable) return again(backOff);
      throw error;
    }
    if (!turnedAway.includes(response.status) && !(isRepeatable && stumbled.includes(response.status))) return response;

    await response.body?.cancel();
    const told = Number.parseFloat(response.headers.get("retry-after") ?? "") * 1000;
    const wait = told >= 0 ? told : backOff;
    if (tries < TRIES && wait <= LONGEST_WAIT_MS) return again(wait);
    const pause = Math.max(wait, LONGEST_WAIT_MS);
    throw new RateLimited(Date.now() + pause, {
      code: "notion_rate_limited",
      message: "Notion is limiting this integration's requests.",
      next: `Run the same command again in ${Math.ceil(pause / 60_000)} min.`,
    });
  };

/** What went wrong with a request about `subject`. */
export function explain(error: unknown, subject: string): Failure {
  if (error instanceof Failure) return error;
  const said = clip(oneLine(messageOf(error)), 500);
  const status = isHTTPResponseError(error) ? error.status : undefined;
  const problem = (code: string, message: string, next: string) => failed(code, message, next, error);
  if (status === 401)
    return problem(
      "notion_token_rejected",
      "Notion does not accept the token.",
      "Copy the integration's secret again from Notion's settings.",
    );
  if (status === 404)
    return problem(
      "notion_not_shared",
      `${subject} is not shared with the integration, or does not exist.`,
      "Open it in Notion, and add the integration under Connections. t3 notion whoami names it.",
    );
  if (isHTTPResponseError(error) && error.additional_data?.block_limit)
    return problem(
      "notion_rejected",
      `Notion refused to add to ${subject}: ${said}`,
      "Upgrade the workspace's plan. Deleting blocks makes no room.",
    );
  if (status === 403)
    return problem(
      "notion_forbidden",
      `The integration may not do that to ${subject}: ${said}`,
      "Give it the capability in Notion's settings. Reading and writing comments are granted separately.",
    );
  if (status && status < 500 && status !== 409)
    return problem(
      "notion_rejected",
      `Notion refused a request about ${subject}: ${said}`,
      "Correct that, and run the command again.",
    );
  return problem(
    "notion_unreachable",
    `Notion did not answer about ${subject}: ${said}`,
    "Run the same command again. It looks before it repeats a write.",
  );
}
