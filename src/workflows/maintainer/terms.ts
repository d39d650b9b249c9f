import { isDeepStrictEqual } from "node:util";
import { hasMerged } from "../../core/machines/ticket.js";
import type { MaintainerConfig } from "../../core/maintainer.js";
import { asFailure } from "../../core/problems.js";
import type { Terms, TicketText } from "../../core/ticket.js";
import type { Outcome } from "../deliver/step.js";
import type { Job } from "../job.js";
import { repoNamed } from "../projects/project.js";
import { requireOn } from "./repos.js";

/** A draft would have CI run the branch, and what starts from a stranger's text runs only in the sandbox. */
export function termsFor(config: MaintainerConfig, { fromStranger }: TicketText, stage: Terms["stage"]) {
  const mayOpenDraft = config.openDraftPr && !fromStranger;
  const unaccepted: Terms = { stage, usdPerIssue: config.maxUsdPerIssue, usdPerDay: config.maxUsdPerDay, mayOpenDraft };
  return { unaccepted, draft: mayOpenDraft };
}

/**
 * Comes before each of the maintainer's steps, so that switching it off or editing its file reaches the work in hand.
 * Undefined if the step may go ahead.
 */
export function renewTerms({ context, project, settings, ticket }: Job): Outcome | undefined {
  const { options, state, text } = ticket;
  if (!options.unaccepted || options.unaccepted.stage === "reply" || hasMerged(state)) return undefined;
  try {
    const config = requireOn(settings, repoNamed(project, ticket.repo).config.path);
    const terms = termsFor(config, text, options.unaccepted.stage);
    if (isDeepStrictEqual(terms.unaccepted, options.unaccepted)) return undefined;
    return { note: "The maintainer's file has new terms", changes: { options: { ...options, ...terms } } };
  } catch (error) {
    const { message, problems } = asFailure(error);
    return {
      waiting: { kind: "limit", id: null, message, next: problems[0]?.next ?? "t3 maintainer status" },
      wakeAt: context.now() + settings.maintainer_poll_ms,
    };
  }
}
