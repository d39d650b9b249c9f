import { requireNotionId } from "../../core/notion/require-id.js";
import {
  chooseSection,
  flatten,
  isSubpage,
  mayHoldHeadings,
  type Section,
  sectionsOf,
} from "../../core/notion/sections.js";
import type { LiveBlock, Notion, NotionComment, Page } from "../../core/ports/notion.js";
import { badUsage, failed, hasCode } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";

/** Notion records no successor, so this is a live page of the same title: a sibling if there is one, else the newest. */
export async function findSuccessor(notion: Notion, dead: Page): Promise<Page | undefined> {
  const titleOf = ({ title }: Page) => oneLine(title).toLowerCase();
  if (!titleOf(dead)) return undefined;
  // A search that fails must not hide that the page is dead.
  const found = await notion.searchPages(dead.title).catch(() => []);
  const namesakes = found.filter(
    (page) => page.state === "live" && page.id !== dead.id && titleOf(page) === titleOf(dead),
  );
  return namesakes.find(({ parent }) => parent === dead.parent) ?? namesakes[0];
}

export async function requireLive(notion: Notion, page: Page): Promise<Page> {
  if (page.state === "live") return page;
  const successor = await findSuccessor(notion, page);
  const audit = `t3 notion audit-fetch ${page.url} reads the dead one, for a postmortem.`;
  throw failed(
    "notion_dead_page",
    `"${oneLine(page.title)}" (${page.url}) is ${page.state}, so it is no longer current.`,
    successor ? `A live page has the same title: ${successor.url}. ${audit}` : `No live page has its title. ${audit}`,
  );
}

export const openPage = async (notion: Notion, typed: string): Promise<Page> =>
  requireLive(notion, await notion.readPage(requireNotionId(typed)));

/** Reads the children of these blocks, and theirs. A subpage is another page, and is never entered. */
export async function deepen(
  notion: Notion,
  blocks: readonly LiveBlock[],
  enters: (block: LiveBlock) => boolean = () => true,
): Promise<LiveBlock[]> {
  const childrenOf = ({ id, type, children }: LiveBlock) =>
    children.length > 0
      ? children
      : notion
          .listBlocks(id)
          // A synced block may show a page that is not shared.
          .catch((error: unknown) =>
            type === "synced_block" && hasCode(error, "notion_not_shared") ? [] : Promise.reject(error),
          );
  const result = [];
  for (const block of blocks) {
    const isEntered = block.hasChildren && !isSubpage(block) && block.type !== "unsupported" && enters(block);
    result.push(isEntered ? { ...block, children: await deepen(notion, await childrenOf(block), enters) } : block);
  }
  return result;
}

export const readBlocks = async (notion: Notion, page: string): Promise<LiveBlock[]> =>
  deepen(notion, await notion.listBlocks(page));

/** Only as deep as a heading can be, since each block with children costs a request. */
export const readOutline = async (notion: Notion, page: string): Promise<LiveBlock[]> =>
  deepen(notion, await notion.listBlocks(page), mayHoldHeadings);

export async function readSection(notion: Notion, page: string, heading: string): Promise<Section> {
  const section = chooseSection(sectionsOf(page, await readOutline(notion, page)), heading);
  return { ...section, body: await deepen(notion, section.body) };
}

/** The open comments on a page and on these of its blocks. Notion lists each block's separately. */
export async function readComments(
  notion: Notion,
  page: string,
  blocks: readonly LiveBlock[],
): Promise<NotionComment[]> {
  const comments = await notion.listComments(page);
  for (const block of flatten(blocks)) if (!isSubpage(block)) comments.push(...(await notion.listComments(block.id)));
  return comments;
}

/** Rows belong to a database's data sources, of which it usually has one. */
export async function chooseSource(notion: Notion, database: string, wanted: string | undefined): Promise<string> {
  const sources = await notion.listSources(database);
  const [only, ...others] = sources.filter(
    ({ id, name }) => !wanted || name === wanted || id === wanted.replaceAll("-", ""),
  );
  if (only && others.length === 0) return only.id;
  throw badUsage(
    "notion_no_source",
    only ? "The database has several data sources." : `The database has no data source ${wanted ?? "that is shared"}.`,
    `Choose one with --source, or the bridge's "source": ${sources.map(({ id, name }) => `${name} (${id})`).join(", ")}.`,
  );
}
