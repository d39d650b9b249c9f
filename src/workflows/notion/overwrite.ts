import { hash } from "node:crypto";
import { type Failure, refused } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { findClaim } from "../../store/claims.js";
import { type Draft, dropPlan, findPlan, type Plan } from "../../store/notion-plans.js";
import type { Connection } from "./connect.js";

/** A section or a property, as it is now. */
interface Slot extends Pick<Draft, "description" | "found"> {
  slot: string;
  held: string;
}

/**
 * The terms on which `words` would overwrite a slot. Its occasion, and so its approval, is bound to what the slot holds
 * and to the write before it: an edit needs a new approval, and earlier words can be put back. A write that was cut
 * short, or that still stands, keeps the terms that it had.
 */
export async function draftOverwrite(
  { context: { store }, settings }: Connection,
  { held, ...slot }: Slot,
  words: string,
): Promise<Draft | Plan> {
  const asked = hash("sha256", JSON.stringify([words, settings.agent_signature]));
  const last = await findPlan(store, "slot", slot.slot);
  if (last?.asked === asked) {
    const claim = await findClaim(store, last.key);
    if (!claim?.ref || (claim.drift !== "altered" && claim.seen === held)) return last;
  }
  return { ...slot, asked, occasion: hash("sha256", JSON.stringify([slot.slot, slot.found, last?.id])) };
}

/** Gives the plan up, so that the next attempt starts from what is there now. */
export async function changedMeanwhile({ store }: Context, { key }: Plan): Promise<Failure> {
  await dropPlan(store, key);
  return refused(
    "notion_changed",
    "Somebody has just edited what this would replace, so their text was left as it is.",
    "Look at the page, then run the command again.",
  );
}
