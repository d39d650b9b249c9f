import type { RunOutcome } from "../../../core/ports/runner.js";
import { failedOutcome } from "../../../core/problems.js";
import { clip, oneLine } from "../../../core/text.js";
import type { Ending } from "./events.js";

/** Asking again with the same login would meet the same refusal. */
const refusedLogin =
  /^(authentication_failed|oauth_org_not_allowed|account_on_hold|verification_required|cloud_credential_error)$/;

export const conversationIsGone = ({ result }: Ending): boolean =>
  result?.startup_failure_reason === "resume_target_not_found";

/** Undefined when the run ended without a result. A `subtype` of `success` says little: API errors have it too. */
export function judge({ result, apiError = "", resetsAt }: Ending, payer: string): RunOutcome | undefined {
  if (!result) return undefined;
  if (!result.is_error) return { kind: "finished", result: result.structured_output };
  if (result.subtype === "error_max_budget_usd") return { kind: "over_budget" };
  if (result.subtype === "error_max_structured_output_retries") return { kind: "finished", result: undefined };

  const status = result.api_error_status;
  const reason = clip(oneLine(result.result || result.errors.join(" ") || result.subtype), 500);
  if (apiError === "billing_error" || status === 402) {
    const next = "Add credit to that account or use another login, then run the same command again.";
    return failedOutcome("agent_billing", `Claude could not bill ${payer}: ${reason}`, next);
  }
  if (apiError === "rate_limit" || apiError === "overloaded" || status === 429 || status === 529)
    return { kind: "limited", resetsAt };
  if (refusedLogin.test(apiError) || status === 401) {
    const next = "Run claude auth login or correct the key, then run the same command again.";
    return failedOutcome("agent_not_logged_in", `Claude did not accept ${payer}: ${reason}`, next);
  }
  if (result.startup_failure_reason === "sandbox_required_unavailable") {
    return failedOutcome(
      "sandbox_unavailable",
      `Claude Code's sandbox could not start: ${reason}`,
      "Run claude doctor.",
    );
  }
  return failedOutcome(
    "agent_failed",
    `Claude Code failed: ${reason}`,
    "Fix the cause, then run the same command again.",
  );
}
