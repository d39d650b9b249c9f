import { hash } from "node:crypto";
import { toBlocks } from "../../core/notion/from-markdown.js";
import { flatten, isKept, rankOf, type Section, titleOf } from "../../core/notion/sections.js";
import { renderBlocks } from "../../core/notion/to-markdown.js";
import type { Block, LiveBlock, Notion, Page, Position } from "../../core/ports/notion.js";
import { badUsage } from "../../core/problems.js";
import { inert } from "../../core/text.js";
import { claimsAt } from "../../store/claims.js";
import { type Draft, findPlan, keepPlan, type Plan } from "../../store/notion-plans.js";
import type { Destination } from "../posts/publish.js";
import type { Connection } from "./connect.js";
import { changedMeanwhile } from "./overwrite.js";
import { deepen, readOutline } from "./pages.js";

const fingerprint = (block: LiveBlock) =>
  hash(
    "sha1",
    renderBlocks([block]) +
      flatten([block])
        .map(({ id }) => id)
        .join(),
  );

export const fingerprints = (blocks: readonly LiveBlock[]): Plan["found"] =>
  Object.fromEntries(blocks.map((block) => [block.id, fingerprint(block)]));

const headOf = (block: Block) => block.type + renderBlocks([{ ...block, children: [] }]);

/** Those of t3's new blocks that are the start of `wanted`. One that a person has since edited still counts. */
function alreadyLanded(fresh: readonly LiveBlock[], wanted: readonly Block[]): LiveBlock[] {
  const landed = [];
  for (const block of fresh) {
    const next = wanted[landed.length];
    if (next && (headOf(next) === headOf(block) || block.editedBy !== block.createdBy)) landed.push(block);
  }
  return landed;
}

/** Adds what an interrupted write had not reached. Blocks land in order, so at each level that is the tail. */
async function addMissing(
  notion: Notion,
  parent: string,
  wanted: readonly Block[],
  landed: readonly LiveBlock[],
  start: Position,
) {
  for (const [index, { id, children }] of landed.entries())
    await addMissing(notion, id, wanted[index]?.children ?? [], children, "end");
  const last = landed.at(-1);
  await notion.addBlocks(parent, wanted.slice(landed.length), last ? { after: last.id } : start);
}

/** What these blocks of a page say now. Undefined if all have gone. */
export async function readBlocksById(
  notion: Notion,
  page: string,
  ids: readonly string[],
): Promise<string | undefined> {
  const wanted = new Set(ids);
  const blocks = flatten(await readOutline(notion, page)).filter(({ id }) => wanted.has(id));
  return blocks.length > 0 ? renderBlocks(await deepen(notion, blocks)) : undefined;
}

function requireFit(blocks: readonly Block[], section: Section | undefined): void {
  if (blocks.length === 0)
    throw badUsage("notion_no_text", "The text has nothing that Notion would show.", "Give some Markdown.");
  const rank = section && !section.heading.folds ? rankOf(section.heading) : 0;
  const rival = blocks.find((block) => rankOf(block) <= rank);
  if (!rival) return;
  throw badUsage(
    "notion_heading_in_section",
    `The heading "${titleOf(rival)}" would end the section that it is meant to be in.`,
    `Give only the section's body. A heading in it needs more than ${"#".repeat(rank)}.`,
  );
}

/**
 * Blocks at the end of a page or, given a section, in place of its body. A ref is the ids of the outermost new blocks.
 * The old blocks go last, and only once the new ones have been read back.
 */
export function blocksAt({ context, notion }: Connection, page: Page, draft: Draft, section?: Section): Destination {
  const kind = section ? "notion_section" : "notion_append";
  const parent = section?.parent ?? page.id;
  // A long list takes a second to parse.
  const parsed = new Map<string, Block[]>();
  const blocksOf = (text: string) => parsed.get(text) ?? parsed.set(text, toBlocks(text)).get(text) ?? [];
  const holds = (held: string, text: string) => held === renderBlocks(blocksOf(text));
  const refOf = (blocks: readonly LiveBlock[]) => blocks.map(({ id }) => id).join();

  /** The blocks that t3 has made since the plan and no other post claims, and those that are still to go. */
  async function survey({ found }: Plan) {
    const { id: me } = await notion.whoami();
    const claims = await claimsAt(context.store, page.url);
    const claimed = new Set(claims.flatMap(({ ref }) => ref?.split(",") ?? []));
    const blocks = await notion.listBlocks(parent);
    const fresh = blocks.filter(({ id, createdBy }) => !(id in found) && createdBy === me && !claimed.has(id));
    const old = section
      ? await deepen(
          notion,
          blocks.filter(({ id }) => id in found),
        )
      : [];
    return { fresh: await deepen(notion, fresh), old: old.filter((block) => !isKept(block)) };
  }

  async function surveyUnchanged(plan: Plan) {
    const now = await survey(plan);
    if (now.old.every((block) => plan.found[block.id] === fingerprint(block))) return now;
    throw await changedMeanwhile(context, plan);
  }

  return {
    kind,
    url: page.url,
    description: draft.description,
    holds,

    prepare(words) {
      const text = inert(words).trimEnd();
      requireFit(blocksOf(text), section);
      return text;
    },

    async send(text, key) {
      const found = section ? draft.found : fingerprints(await notion.listBlocks(parent));
      const plan = await keepPlan(context.store, key, { ...draft, found });
      const wanted = blocksOf(text);
      const before = await surveyUnchanged(plan);
      const landed = alreadyLanded(before.fresh, wanted);
      await addMissing(notion, parent, wanted, landed, section?.start ?? "end");

      const { fresh, old } = await surveyUnchanged(plan);
      const strays = new Set(before.fresh.filter((block) => !landed.includes(block)).map(({ id }) => id));
      const added = fresh.filter(({ id }) => !strays.has(id));
      if (holds(renderBlocks(added), text)) for (const { id } of old) await notion.trashBlock(id);
      // An old block that is still there is part of what must be read back.
      return added.length > 0 ? refOf([...added, ...old]) : undefined;
    },

    async find(text, _since, key) {
      const plan = await findPlan(context.store, "key", key);
      if (!plan) return undefined;
      const { fresh, old } = await survey(plan);
      const landed = alreadyLanded(fresh, blocksOf(text));
      const held = renderBlocks(landed);
      return old.length === 0 && holds(held, text) ? { ref: refOf(landed), text: held } : undefined;
    },

    read: (ref) => readBlocksById(notion, page.id, ref.split(",")),
  };
}
