import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import type { Claim } from "../../store/claims.js";
import { enqueueOnce } from "../../store/tasks.js";
import { locateDestination } from "./destinations.js";
import { publishAs } from "./publish.js";

export interface PostRequest {
  url: string;
  text: string;
  occasion?: string | undefined;
  isAnswer?: boolean | undefined;
}

/** Posts to any URL that t3 knows. If that has to wait for a person, the worker is left a task to finish it. */
export async function postTo(context: Context, request: PostRequest): Promise<Claim | Parked> {
  const { destination, project } = await locateDestination(context, request.url);
  const overlay = project?.overlay.id;
  const poster = {
    context,
    project,
    settings: await readSettings(context, overlay),
    occasion: request.occasion,
    isAnswer: request.isAnswer,
  };
  const outcome = await publishAs(poster, destination, request.text);
  if ("waiting" in outcome) {
    const chore = { kind: "post", overlay, ...request } as const;
    await context.store.write((tx) =>
      enqueueOnce(tx, {
        kind: chore.kind,
        key: `post after approval ${outcome.waiting.id}`,
        chore,
        machine: context.machine,
      }),
    );
  }
  return outcome;
}
