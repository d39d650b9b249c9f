import { setTimeout as sleep } from "node:timers/promises";
import { withoutTokens } from "../../core/environment.js";
import { messageOf } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import type { Failures, Reply } from "./failures.js";
import type { Memory } from "./memory.js";
import type { Quota } from "./quota.js";

const TIMEOUT_MS = 30_000;
const RETRY_DELAYS_MS = [200, 800];
const KEPT_LOG_CHARACTERS = 64_000;

export interface Call {
  method: "GET" | "POST" | "PATCH" | "PUT" | "DELETE";
  url: string;
  headers?: Record<string, string>;
  body?: object | undefined;
  /** A log may live elsewhere, is not JSON, and may be huge. */
  isLog?: boolean;
}

interface Parts {
  token: string;
  signal: AbortSignal;
  headers: Record<string, string>;
  failures: Failures;
  memory: Memory;
  quota: Quota;
}

async function endOf(response: Response): Promise<string> {
  let text = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text = (text + chunk).slice(-KEPT_LOG_CHARACTERS);
  }
  return text;
}

/** Redirects are reported, because following one turns a write into a GET or reads another repository's issue. */
export function createTransport({ token, signal, headers: usualHeaders, failures, memory, quota }: Parts) {
  /** One round trip. Trouble with the connection is returned, for the caller to retry or report. */
  async function exchange({ method, url, headers: ownHeaders, body, isLog }: Call): Promise<Reply | string> {
    // fetch would quote such a token in its error.
    if (!/^[!-~]+$/.test(token)) throw failures.tokenRejected("The token is empty, or holds a space or line break.");
    await quota.awaitTurn(method !== "GET");
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, {
        method,
        headers: {
          ...usualHeaders,
          authorization: `Bearer ${token}`,
          "user-agent": "teatree",
          ...(body && { "content-type": "application/json" }),
          ...ownHeaders,
        },
        ...(body && { body: JSON.stringify(body) }),
        // fetch drops the token when it follows a redirect to another origin.
        redirect: isLog ? "follow" : "manual",
        signal: AbortSignal.any([signal, timeout]),
      });
      const { status, headers } = response;
      const text = await (isLog ? endOf(response) : response.text());
      const request = `${method} ${new URL(url).pathname}`;
      return { request, status, headers, text: withoutTokens(text, { TOKEN: token }) };
    } catch (error) {
      signal.throwIfAborted();
      if (timeout.aborted) return `no answer in ${TIMEOUT_MS / 1000} seconds`;
      const cause = (error instanceof Error && error.cause) || error;
      return oneLine(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause));
    }
  }

  /** Reads are retried. A write is sent once, because a lost reply does not mean that nothing happened. */
  async function send(call: Call): Promise<Reply> {
    const delays = call.method === "GET" ? [...RETRY_DELAYS_MS] : [];
    for (;;) {
      const reply = await exchange(call);
      const delay = delays.shift();
      if (typeof reply === "string") {
        if (delay === undefined) throw failures.unreachable(reply);
      } else {
        const pausedUntil = await quota.observe(reply);
        if (pausedUntil === undefined && (reply.status < 500 || delay === undefined)) return reply;
        if (delay === undefined) throw failures.rateLimited(pausedUntil ?? 0);
      }
      await sleep(delay, undefined, { signal });
    }
  }

  /** Always asks the forge, but a reply that has not changed costs no quota. */
  async function get(url: string): Promise<Reply> {
    const known = await memory.recallReply(url);
    const etag = known?.headers.etag;
    const reply = await send({ method: "GET", url, headers: etag ? { "if-none-match": etag } : {} });
    if (reply.status === 304 && known) {
      const headers = new Headers({ ...known.headers, ...Object.fromEntries(reply.headers) });
      return { ...reply, status: 200, headers, text: known.text };
    }
    await memory.keepReply(url, reply);
    return reply;
  }

  /** The end of a log. Undefined when it has expired, or is out of the token's or the network's reach. */
  async function getLog(url: string): Promise<string | undefined> {
    const reply = await exchange({ method: "GET", url, isLog: true });
    return typeof reply !== "string" && reply.status === 200 ? reply.text : undefined;
  }

  return { send, get, getLog };
}
