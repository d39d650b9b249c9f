import { jsonOrText } from "../../../core/json.js";
import type { RunOutcome, RunRequest } from "../../../core/ports/runner.js";
import { failedOutcome } from "../../../core/problems.js";
import { clip, oneLine } from "../../../core/text.js";
import { withoutStandIns } from "./strict-schema.js";

/** Codex does not check its last message against the schema. Prose is no result. */
export function resultOf(lastMessage: string | undefined, { resultSchema }: RunRequest): unknown {
  const value = jsonOrText(lastMessage ?? "");
  return value instanceof Object ? withoutStandIns(value, resultSchema) : undefined;
}

/** Only its wording tells one of Codex's errors from another: an empty account has the same code as a usage limit. */
export function judgeError(error: string, payer: string, resetsAt: number | undefined): RunOutcome {
  // The address that Codex quotes may hold a gateway's credential.
  const reason = clip(oneLine(error).replace(/, url: \S+/, ""), 500);
  if (/quota exceeded|out of credits|spend (limit|cap)|status:? 402/i.test(error)) {
    const next = "Add credit to that account or use another login, then run the same command again.";
    return failedOutcome("agent_billing", `Codex could not bill ${payer}: ${reason}`, next);
  }
  if (/(usage|rate) limit|at capacity|high demand|status:? 429/i.test(error)) return { kind: "limited", resetsAt };
  if (/status:? 401|(log|sign) in again/i.test(error)) {
    const next = "Run codex login or correct the key, then run the same command again.";
    return failedOutcome("agent_not_logged_in", `Codex did not accept ${payer}: ${reason}`, next);
  }
  return failedOutcome("agent_failed", `Codex failed: ${reason}`, "Fix the cause, then run the same command again.");
}
