import type { NotionChore, NotionWrite } from "../../core/notion/chores.js";
import { chooseProperty, showValue } from "../../core/notion/properties.js";
import { flatten, isKept, titleOf } from "../../core/notion/sections.js";
import { renderBlocks } from "../../core/notion/to-markdown.js";
import type { Page } from "../../core/ports/notion.js";
import { failed } from "../../core/problems.js";
import { clip, count, oneLine } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readApproval } from "../../store/approvals.js";
import { type Claim, claimsAt, describeDrift } from "../../store/claims.js";
import { withGlobalLock } from "../../store/locks.js";
import type { Draft } from "../../store/notion-plans.js";
import { afterApproval, enqueueOnce } from "../../store/tasks.js";
import { asWhenAsked, type Destination, publishAs } from "../posts/publish.js";
import { blocksAt, fingerprints } from "./blocks.js";
import { commentOn, isOnPage, markerLine } from "./comments.js";
import { type Connection, reconnect } from "./connect.js";
import { draftOverwrite } from "./overwrite.js";
import { openPage, readSection } from "./pages.js";
import { propertyAt } from "./properties.js";

/** What to put through the gate or, if the page says it already, whichever claim covers that. */
type Intent = { destination: Destination; words: string; occasion?: string | undefined } | { claim: Claim | undefined };

type Of<Kind> = Extract<NotionWrite, { kind: Kind }>;

const quoted = (text: string) => `"${clip(oneLine(text), 60)}"`;

function append(connection: Connection, page: Page, { text, occasion = "" }: Of<"append">): Intent {
  const draft: Draft = { slot: null, asked: "", description: `to the end of ${page.url}`, occasion, found: {} };
  return { destination: blocksAt(connection, page, draft), words: text, occasion };
}

/** A write that has begun is always seen through, so that its claim is settled. */
const overwrite = (destination: Destination, draft: Draft, held: string, words: string): Intent =>
  !("key" in draft) && destination.holds(held, destination.prepare(words))
    ? { claim: undefined }
    : { destination, words, occasion: draft.occasion };

async function section(connection: Connection, page: Page, { heading, text }: Of<"section">): Promise<Intent> {
  const found = await readSection(connection.notion, page.id, heading);
  const old = found.body.filter((block) => !isKept(block));
  const held = renderBlocks(old);
  const description = `under ${quoted(titleOf(found.heading))} on ${page.url}, in place of ${count(flatten(old).length, "block")} (${quoted(held)})`;
  const draft = await draftOverwrite(
    connection,
    { slot: found.heading.id, held, description, found: fingerprints(found.body) },
    text,
  );
  return overwrite(blocksAt(connection, page, draft, found), draft, held, text);
}

async function property(connection: Connection, page: Page, { name, text }: Of<"property">): Promise<Intent> {
  const found = chooseProperty(page, name);
  const held = showValue(await connection.notion.readProperty(page.id, found));
  const description = `as ${quoted(found.name)} of ${page.url}, in place of ${quoted(held)}`;
  const draft = await draftOverwrite(
    connection,
    { slot: `${page.id} ${found.id}`, held, description, found: { [found.id]: held } },
    text,
  );
  return overwrite(propertyAt(connection, page, found, draft), draft, held, text);
}

/** The claims remember a comment that has been resolved, and the page one that another machine posted. */
async function comment(connection: Connection, page: Page, { text, marker, occasion }: Of<"comment">): Promise<Intent> {
  const { context, notion } = connection;
  const destination = commentOn(connection, page);
  const post = { destination, words: marker ? `${text}\n\n${markerLine(marker)}` : text, occasion };
  if (occasion) return post;
  const earlier = (await claimsAt(context.store, page.url, destination.kind)).filter(({ sent }) =>
    marker ? sent.includes(markerLine(marker)) : sent === destination.prepare(text),
  );
  const claim = earlier.find(({ ref }) => ref);
  if (claim) return { claim };
  if (!(await isOnPage(notion, page, text, marker))) return post;
  // It landed just before a crash, so its claim is settled with the words that it had then.
  const interrupted = earlier.at(-1);
  return interrupted
    ? { destination: { ...destination, unsigned: true }, words: interrupted.sent }
    : { claim: undefined };
}

function intend(connection: Connection, page: Page, write: NotionWrite): Intent | Promise<Intent> {
  switch (write.kind) {
    case "append":
      return append(connection, page, write);
    case "section":
      return section(connection, page, write);
    case "property":
      return property(connection, page, write);
    case "comment":
      return comment(connection, page, write);
  }
}

export interface Written {
  claim: Claim | undefined;
  /** False if the page said it already. */
  changed: boolean;
}

async function attempt(connection: Connection, write: NotionWrite): Promise<Written | Parked> {
  const { context, notion, settings, overlay } = connection;
  const intent = await intend(connection, await openPage(notion, write.page), write);
  if ("claim" in intent) return { claim: intent.claim, changed: false };
  let changed = false;
  const send: Destination["send"] = (...post) => {
    changed = true;
    return intent.destination.send(...post);
  };
  const poster = { context, settings, project: overlay && { overlay }, occasion: intent.occasion };
  const outcome = await publishAs(poster, { ...intent.destination, send }, intent.words);
  return "waiting" in outcome ? outcome : { claim: outcome, changed };
}

/** Every change to a page comes through here. If it has to wait for a person, the worker is left a task to finish it. */
export async function writeToNotion(connection: Connection, write: NotionWrite): Promise<Written | Parked> {
  const { context, overlay, settings } = connection;
  const outcome = await withGlobalLock(context, `notion ${write.page}`, () => attempt(connection, write));
  if ("waiting" in outcome) {
    const approval = outcome.waiting.id ?? 0;
    const chore = {
      kind: "notion_write",
      overlay: overlay?.id,
      approval,
      signed: settings.agent_signature,
      write,
    } as const;
    const key = afterApproval(approval);
    await context.store.write((tx) => enqueueOnce(tx, { kind: chore.kind, key, chore, machine: context.machine }));
  } else if (outcome.claim?.drift) {
    const { id } = outcome.claim;
    throw failed(
      "write_not_confirmed",
      `${describeDrift(outcome.claim)}.`,
      `Look at the page. This is claim ${id}. --occasion WORD appends or comments the same text once more.`,
    );
  }
  return outcome;
}

/** The task acts on its own approval alone. Were it to act afresh, it could undo whatever has been written since. */
export async function finishWrite(
  context: Context,
  { overlay, approval, signed, write }: Extract<NotionChore, { kind: "notion_write" }>,
): Promise<Parked | undefined> {
  const { state } = await readApproval(context.store, approval);
  if (state !== "pending" && state !== "approved") return undefined;
  const connection = await reconnect(context, overlay);
  const settings = { ...connection.settings, ...asWhenAsked({ signed }) };
  const outcome = await writeToNotion({ ...connection, settings }, write);
  return "waiting" in outcome && outcome.waiting.id === approval ? outcome : undefined;
}
