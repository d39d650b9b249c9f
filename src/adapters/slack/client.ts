import { hash } from "node:crypto";
import { LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from "@slack/web-api";
import { RateLimited } from "../../core/ports/rate-limits.js";
import type { SlackOptions } from "../../core/ports/slack.js";
import { failed, type Failure, messageOf } from "../../core/problems.js";
import { clip, oneLine } from "../../core/text.js";
import { isoTime } from "../../core/time.js";
import { hideToken } from "../hide-token.js";

const TIMEOUT_MS = 30_000;

const ignore = () => {};

/** The client would otherwise print to the console, in the middle of t3's own output. */
const silent = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setName: ignore,
  setLevel: ignore,
  getLevel: () => LogLevel.ERROR,
};

function explain(method: string, error: string): Failure {
  if (
    /^(invalid_auth|not_authed|token_(revoked|expired)|account_inactive|missing_scope|not_allowed_token_type)$/.test(
      error,
    )
  )
    return failed("slack_token_rejected", `Slack refused the token for ${method}: ${error}.`, "t3 slack setup");
  const code = /^(internal_error|fatal_error|service_unavailable|request_timeout)$/.test(error)
    ? "slack_unreachable"
    : "slack_error";
  const next = /channel|archived/.test(error)
    ? "Check the link, and that you are in that channel."
    : "t3 doctor checks Slack.";
  return failed(code, `Slack refused ${method}: ${error}.`, next);
}

/** In seconds. A limit comes as HTTP 429, or as an error like any other, which may not say for how long. */
function pauseAskedBy(error: unknown): number | undefined {
  if (error instanceof WebAPIRateLimitedError) return error.retryAfter;
  if (!(error instanceof WebAPIPlatformError) || !/^rate_?limited$/.test(error.data.error)) return undefined;
  return error.data.response_metadata?.retryAfter ?? 60;
}

/** Calls a method once. Slack's answer is undefined if it is an error that the caller said it expects. */
export function createCaller(token: string, signal: AbortSignal, { apiUrl, cache, now }: SlackOptions) {
  // The client follows no redirect, so the token reaches this address alone.
  const client = new WebClient(token, {
    slackApiUrl: apiUrl,
    allowAbsoluteUrls: false,
    logger: silent,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: async (url, init) =>
      hideToken(
        await fetch(url, { ...init, signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) }),
        token,
      ),
  });
  const shown = (text: string) => clip(oneLine(text.replaceAll(token, "[TOKEN]")), 200);

  return async (method: string, input: Record<string, unknown> = {}, expected?: RegExp): Promise<unknown> => {
    const pause = `slack pause ${hash("sha256", token)} ${method}`;
    const limited = (until: number) =>
      new RateLimited(until, {
        code: "slack_rate_limited",
        message: `Slack's rate limit holds ${method} until ${isoTime(until)}.`,
        next: "Run the command again after that.",
      });
    const pausedUntil = Number((await cache.get(pause)) ?? 0);
    if (pausedUntil > now()) throw limited(pausedUntil);
    try {
      return await client.apiCall(method, input);
    } catch (error) {
      signal.throwIfAborted();
      const seconds = pauseAskedBy(error);
      if (seconds !== undefined) {
        const until = now() + seconds * 1000;
        await cache.set(pause, String(until));
        throw limited(until);
      }
      if (!(error instanceof WebAPIPlatformError))
        throw failed(
          "slack_unreachable",
          `Cannot reach Slack: ${shown(messageOf(error))}`,
          "Check the network, and slack_api_url.",
        );
      if (expected?.test(error.data.error)) return undefined;
      throw explain(method, shown(error.data.error));
    }
  };
}
