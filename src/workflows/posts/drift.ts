import { sql } from "kysely";
import { asFailure, Failure, type Problem } from "../../core/problems.js";
import { HOUR_MS } from "../../core/time.js";
import type { Context } from "../../runtime/context.js";
import {
  type Claim,
  describeDrift,
  type Drift,
  isSameDrift,
  MISSING_ADVICE,
  readClaim,
  selectClaims,
  settleClaim,
} from "../../store/claims.js";
import { within } from "../projects/overlays.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { postServices } from "./destinations.js";

const WATCHED_DAYS = 30;
const PER_TICK = 100;

export const driftProblem = (claim: Claim): Problem => ({
  code: "drift",
  message: `${describeDrift(claim)}.`,
  next:
    claim.drift === "missing"
      ? MISSING_ADVICE
      : "Look at it there. t3 post with --occasion WORD posts the same text once more.",
});

async function look(context: Context, claim: Claim): Promise<Drift> {
  const { ref, seen, kind, drift, created_at } = claim;
  // Only running the post again can tell whether an interrupted one landed.
  if (!ref) return { drift: context.now() - created_at > HOUR_MS ? "missing" : null, edited_to: null };
  const service = postServices.find(({ kinds }) => kinds.includes(kind));
  if (!service) throw new Error(`No service reads a ${kind}.`);
  const text = await service.reread(within(context, claim.overlay), { ...claim, ref });
  if (text === undefined) return { drift: "deleted", edited_to: null };
  if (text !== seen) return { drift: "edited", edited_to: text };
  return { drift: drift === "altered" ? drift : null, edited_to: null };
}

async function recheck(context: Context, claim: Claim): Promise<Claim> {
  const drift = await look(context, claim);
  return context.store.write((tx) => settleClaim(tx, claim, { ref: claim.ref, seen: claim.seen, ...drift }));
}

const recentClaims = ({ store, now }: Context, overlay?: string) =>
  selectClaims(store, { overlay, since: now() - WATCHED_DAYS * 24 * HOUR_MS });

/**
 * Reads one post again, or those of the last month. One that cannot be read keeps its state, since not being able to
 * look is no evidence of drift. The failure then also tells the news of the others, which is only told once.
 */
export async function checkClaims(context: Context, { id, overlay }: { id?: number; overlay?: string }) {
  const checked: { claim: Claim; isNews: boolean }[] = [];
  const problems: Problem[] = [];
  for (const before of id ? [await readClaim(context.store, id)] : await recentClaims(context, overlay).execute()) {
    try {
      const claim = before.drift === "deleted" && !id ? before : await recheck(context, before);
      checked.push({ claim, isNews: Boolean(claim.drift) && !isSameDrift(claim, before) });
    } catch (error) {
      context.signal.throwIfAborted();
      for (const problem of asFailure(error).problems)
        problems.push({ ...problem, message: `Claim ${before.id}: ${problem.message}` });
    }
  }
  if (problems.length === 0) return checked;
  const news = checked.filter(({ isNews }) => isNews);
  throw new Failure("failed", [...problems, ...news.map(({ claim }) => driftProblem(claim))]);
}

/** A post is read less often as it ages: after a tenth of its age. Drift reaches the statusline through health. */
export const claimScanner: Scanner = async ({ context, part }) => {
  const now = context.now();
  const due = recentClaims(context)
    .where("drift", "is distinct from", "deleted")
    .where(sql<boolean>`(${now} - checked_at) * 10 >= ${now} - created_at`)
    .clearOrderBy()
    .orderBy("checked_at")
    .limit(PER_TICK);
  for (const claim of await due.execute())
    await part(`Claim ${claim.id}`, () => recheck(context, claim).then(() => []));
  return [];
};
