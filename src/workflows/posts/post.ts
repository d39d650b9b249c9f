import { hasCode } from "../../core/problems.js";
import type { Chore } from "../../core/signals.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import type { Claim } from "../../store/claims.js";
import { afterApproval, enqueueOnce } from "../../store/tasks.js";
import { within } from "../projects/overlays.js";
import { locateDestination } from "./destinations.js";
import { asWhenAsked, publishAs } from "./publish.js";

export interface PostRequest {
  url: string;
  text: string;
  occasion?: string | undefined;
  isAnswer?: boolean | undefined;
}

type PostChore = Extract<Chore, { kind: "post" }>;

async function attempt(context: Context, { url, text, occasion, isAnswer }: PostRequest, pinned: Partial<Settings>) {
  const { destination, project } = await locateDestination(context, url);
  const overlay = project?.overlay.id;
  const settings = { ...(await readSettings(context, overlay)), ...pinned };
  const outcome = await publishAs({ context, project, settings, occasion, isAnswer }, destination, text);
  return { overlay, signed: settings.agent_signature, outcome };
}

/** Posts to any URL that t3 knows. If that has to wait for a person, the worker is left a task to finish it. */
export async function postTo(context: Context, request: PostRequest): Promise<Claim | Parked> {
  const { overlay, signed, outcome } = await attempt(context, request, {});
  if ("waiting" in outcome) {
    const chore: PostChore = { ...request, kind: "post", overlay, signed };
    const key = afterApproval(outcome.waiting.id ?? 0);
    await context.store.write((tx) => enqueueOnce(tx, { kind: chore.kind, key, chore, machine: context.machine }));
  }
  return outcome;
}

export async function postOnceApproved(context: Context, chore: PostChore): Promise<Parked | undefined> {
  try {
    const { outcome } = await attempt(within(context, chore.overlay), chore, asWhenAsked(chore));
    return "waiting" in outcome ? outcome : undefined;
  } catch (error) {
    if (hasCode(error, "approval_denied")) return undefined;
    throw error;
  }
}
