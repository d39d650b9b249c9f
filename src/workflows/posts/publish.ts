import { hash } from "node:crypto";
import type { Overlay } from "../../core/overlay.js";
import { clip, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { seekPermit, writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import type { Settings } from "../../runtime/settings.js";
import { listApprovals, spendApproval } from "../../store/approvals.js";
import { type Claim, findClaim, keepReceipt, openClaim, settleClaim } from "../../store/claims.js";
import { withGlobalLock } from "../../store/locks.js";
import type { Ticket } from "../../store/schema.js";
import { leaksInText, refuseLeaks } from "../leaks/gates.js";
import type { Repo } from "../projects/project.js";

const SIGNATURE = "Sent by an AI agent on my behalf.";

/** A post as a service has it. */
export interface Posted {
  ref: string;
  text: string;
}

/** One place where something can be said in the user's name. */
export interface Destination {
  /** One of the kinds that a `PostService` can read again. */
  kind: string;
  url: string;
  /** The repository that it is in, if it is on a forge. The leak gates ask who can read that. */
  repo?: Repo;
  /** Finishes "Post …", as in "a comment on URL". With the text, it is what an approval covers. */
  description: string;
  /** The exact text that would be sent, made unable to ping a channel or run a command. */
  prepare(text: string): string;
  /** Whether a signature would be out of place, as in a property's value. */
  unsigned?: boolean;
  /** Gives the post's ref if the service answers with it. `key` names this write, for a service that can keep one. */
  send(text: string, key: string): Promise<string | undefined>;
  /** The user's own post with this text, made no earlier than `since`. This is how a crash is reconciled. */
  find(text: string, since: number, key: string): Promise<Posted | undefined>;
  /** What the service has under a ref now. Undefined if it has gone. */
  read(ref: string): Promise<string | undefined>;
  /** Whether what the service holds is this text, once its own rewriting is allowed for. */
  holds(held: string, text: string): boolean;
}

/** Who is posting, and for which overlay, whose tokens will be needed to read it again. */
export interface Poster {
  context: Context;
  settings: Settings;
  project?: { overlay: Overlay } | undefined;
  /** Something that makes this a new post even though the same text has been posted there before. */
  occasion?: string | undefined;
  /** It answers somebody's question. */
  isAnswer?: boolean;
}

/**
 * Every post in the user's name goes through here: approval of the exact place and text, a claim, one send, and a
 * reading back. Asking again for what has been posted gives its claim and sends nothing.
 */
export async function publishAs(
  poster: Poster,
  destination: Destination,
  words: string,
  ticket?: Ticket,
): Promise<Claim | Parked> {
  const { settings, project, occasion = "", isAnswer } = poster;
  const context: Context = { ...poster.context, actor: "worker" };
  const { kind, url, repo, description } = destination;
  const sent = destination.prepare(
    settings.agent_signature && !destination.unsigned ? `${words.trimEnd()}\n\n${SIGNATURE}` : words,
  );
  const target = `${url} ${hash("sha256", JSON.stringify([kind, description, sent, occasion]))}`;
  const key = `post ${target}`;
  const asker = ticket ?? key;

  return withGlobalLock(context, key, async () => {
    const earlier = await findClaim(context.store, key);
    if (earlier?.ref) return earlier;
    refuseLeaks(await leaksInText(context, { overlay: repo?.overlay ?? project?.overlay, repo }, "The post", sent));
    const shown = {
      target,
      summary: `Post ${description}: "${clip(oneLine(sent), 60)}"`,
      detail: sent,
      commits: [],
      overlay: project?.overlay.id,
    };
    const permit = await seekPermit(context, asker, "post", { policy: settings, isAnswer }, shown);
    if ("waiting" in permit) return permit;

    const claim = await context.store.write((tx) =>
      openClaim(tx, { key, kind, url, sent, overlay: project?.overlay.id ?? null, ticket_id: ticket?.id ?? null }),
    );
    let { receipt } = claim;
    const posted = await writeOutside(context, permit, {
      key,
      description: `Post ${description}`,
      async act() {
        const ref = await destination.send(sent, key);
        if (!ref) return;
        receipt = ref;
        await context.store.write((tx) => keepReceipt(tx, claim, ref));
      },
      async readBack() {
        const text = receipt ? await destination.read(receipt) : undefined;
        return receipt && text !== undefined ? { ref: receipt, text } : destination.find(sent, claim.created_at, key);
      },
    });
    const drift = destination.holds(posted.text, sent) ? null : "altered";
    return context.store.write(async (tx) => {
      // One may still be pending from before posts became immediate.
      for (const approval of await listApprovals(tx, asker, ["pending", "approved"]))
        if (approval.target === target) await spendApproval(tx, approval.id);
      return settleClaim(tx, claim, { ref: posted.ref, seen: posted.text, drift, edited_to: null });
    });
  });
}

/** A person has been asked about one text, so the worker waits for their answer on it, whatever its own settings say. */
export const asWhenAsked = ({ signed }: { signed: boolean }) =>
  ({ on_behalf_post_mode: "ask", agent_signature: signed }) as const;
