import { asFailure, hasCode, type Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { type Claim, settleClaim } from "../../store/claims.js";
import { within } from "../projects/overlays.js";
import type { Scanner } from "../worker/scanners/scanner.js";
import { postServices } from "./destinations.js";

const HOUR_MS = 3600_000;
const WATCHED_DAYS = 30;
const PER_TICK = 100;

async function recheck(context: Context, claim: Claim): Promise<Claim> {
  const { ref, seen, kind, created_at } = claim;
  // Only running the post again can tell whether an interrupted one landed.
  if (!ref)
    return context.store.write((tx) =>
      settleClaim(tx, claim, { ref, seen, drift: tx.now - created_at > HOUR_MS ? "missing" : null }),
    );
  const service = postServices.find(({ kinds }) => kinds.includes(kind));
  const text = await service?.reread(within(context, claim.overlay), { ...claim, ref });
  const drift =
    text === undefined ? "deleted" : text !== seen ? "edited" : claim.drift === "altered" ? "altered" : null;
  return context.store.write((tx) => settleClaim(tx, claim, { ref, seen, drift }));
}

/** Reads each post again. One that cannot be read keeps its state: not being able to look is no evidence of drift. */
export async function checkClaims(
  context: Context,
  claims: readonly Claim[],
): Promise<{ checked: Claim[]; news: Claim[]; problems: Problem[] }> {
  const result = { checked: [] as Claim[], news: [] as Claim[], problems: [] as Problem[] };
  for (const claim of claims) {
    try {
      const checked = await recheck(context, claim);
      result.checked.push(checked);
      if (checked.drift && checked.drift !== claim.drift) result.news.push(checked);
    } catch (error) {
      if (context.signal.aborted || hasCode(error, "task_lost")) throw error;
      result.checked.push(claim);
      result.problems.push(
        ...asFailure(error).problems.map((problem) => ({
          ...problem,
          message: `Claim ${claim.id}: ${problem.message}`,
        })),
      );
    }
  }
  return result;
}

/** Posts of the last month that are still there, the longest unread first. */
export const watchedClaims = ({ store, now }: Context) =>
  store.db
    .selectFrom("claims")
    .selectAll()
    .where("created_at", ">", now() - WATCHED_DAYS * 24 * HOUR_MS)
    .where((eb) => eb("drift", "is", null).or("drift", "!=", "deleted"))
    .orderBy("checked_at");

/** A post is read less often as it ages: after a tenth of its age. Drift reaches the statusline through health. */
export const claimScanner: Scanner = async ({ context, part }) => {
  const due = (await watchedClaims(context).execute()).filter(
    ({ created_at, checked_at }) => context.now() - checked_at >= (context.now() - created_at) / 10,
  );
  for (const claim of due.slice(0, PER_TICK))
    await part(`Claim ${claim.id}`, () => recheck(context, claim).then(() => []));
  return [];
};
