import type { APICallError } from "@ai-sdk/provider";
import type { ModelSetback } from "../../core/ports/model.js";
import { clip, oneLine } from "../../core/text.js";
import type { Endpoint } from "./wires.js";

export interface Trouble {
  /** How the request ends if it is not tried again. */
  outcome: ModelSetback | { kind: "too_long" };
  reason: string;
  passing: boolean;
  /** How long the provider asked to be left alone. */
  waitMs?: number | undefined;
}

const TOO_LONG = /context.(length|window|size)|(prompt|input) is too long|exceeds the maximum number of tokens/i;
const NO_TOOLS = /does not support tools|support tool use|enable-auto-tool-choice|tools param requires/i;
const NO_CREDIT = /insufficient_quota|billing_error|credit balance|insufficient (credits|balance)/i;
const BUSY = /overloaded_error|rate_limit_(error|exceeded)/;
const USAGE_LIMIT = /usage.?limit/i;

/** Each provider says in its own way when to come back. */
function waitAskedFor(headers: Record<string, string>, body: string): number | undefined {
  const until = (date: string | undefined) => Date.parse(date ?? "") - Date.now();
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(headers["retry-after"]) * 1000,
    until(headers["retry-after"]),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
    until(/regain access on (\S+) at (\S+) UTC/.exec(body)?.slice(1).join("T").concat("Z")),
    /^\d{13}$/.test(headers["x-ratelimit-reset"] ?? "") ? Number(headers["x-ratelimit-reset"]) - Date.now() : NaN,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** Explains whatever a request threw. The result never holds the key, which some servers quote back. */
export function diagnose(error: unknown, { provider, model, url, key, payer }: Endpoint): Trouble {
  const thrown: Partial<APICallError> & { code?: unknown; type?: unknown } =
    error instanceof Object ? error : { message: String(error) };
  // An error inside a stream has only a type or a code, in which a gateway passes a status on.
  const status = thrown.statusCode ?? (typeof thrown.code === "number" ? thrown.code : 0);
  const said =
    thrown.message || thrown.responseBody || (thrown.code ? JSON.stringify(thrown.code) : "no reason was given");
  const body = `${said} ${thrown.responseBody ?? JSON.stringify([thrown.type, thrown.code])}`;
  const reason = clip(oneLine(key ? said.replaceAll(key, "[key]") : said), 500);
  const waitMs = waitAskedFor(thrown.responseHeaders ?? {}, body);
  const failure = (code: string, what: string, next: string, passing = false): Trouble => ({
    outcome: { kind: "failed", problem: { code, message: `${provider} ${what}: ${reason}`, next } },
    reason,
    passing,
    waitMs,
  });

  if (status === 402 || NO_CREDIT.test(body))
    return failure("agent_billing", `could not bill ${payer.name}`, "Add credit, then run the same command again.");
  if (status === 429 || status === 529 || BUSY.test(body) || USAGE_LIMIT.test(body)) {
    const resetsAt = waitMs === undefined ? undefined : Math.round(Date.now() + waitMs);
    const outcome = { kind: "limited", resetsAt, message: `${provider} is at its limit: ${reason}` } as const;
    return { outcome, reason, passing: !USAGE_LIMIT.test(body), waitMs };
  }
  if (status === 401 || status === 403 || body.includes("API_KEY_INVALID"))
    return failure(
      "agent_not_logged_in",
      `did not accept ${payer.name}`,
      "Correct the key, then run the command again.",
    );
  if (status === 413 || TOO_LONG.test(body)) return { outcome: { kind: "too_long" }, reason, passing: false };
  if (NO_TOOLS.test(body)) return failure("no_native_tools", `has no tools for ${model}`, "Choose another --model.");
  if (status >= 300 && status < 500 && status !== 408)
    return failure(
      "agent_failed",
      `rejected the request (${status})`,
      `Check the model ${model} and the address ${url}.`,
    );
  return failure("agent_failed", "did not answer", `Check that ${url} is up, then run the same command again.`, true);
}
