import type { BlockObjectRequest, UpdatePageParameters } from "@notionhq/client";
import { showValue } from "../../core/notion/properties.js";
import { withinLimits } from "../../core/notion/spans.js";
import type { Block, Property, PropertyValue, Span } from "../../core/ports/notion.js";

const MAX_CHILDREN = 100;
const MAX_BLOCKS = 1000;
/** Of the 500 KB, some is left for what surrounds the blocks. */
const MAX_BYTES = 480_000;

export const richText = (spans: readonly Span[]) =>
  withinLimits(spans).map(({ text, link, ...annotations }) => ({
    type: "text" as const,
    text: { content: text, ...(link && { link: { url: link } }) },
    annotations,
  }));

function contentOf({ type, text, children, checked, language, url, cells }: Block) {
  if (type === "divider") return {};
  if (type === "table") return { table_width: children[0]?.cells?.length, has_column_header: true };
  if (cells) return { cells: cells.map(richText) };
  if (url) return { type: "external", external: { url }, caption: richText(text) };
  return { rich_text: richText(text), checked, language };
}

function toRequest(block: Block, children: readonly Block[] = []): BlockObjectRequest {
  const inner = children.length > 0 && { children: children.map((child) => toRequest(child)) };
  // A computed key hides the shape from the compiler. A test checks real requests against this type.
  return { type: block.type, [block.type]: { ...contentOf(block), ...inner } } as BlockObjectRequest;
}

const bytesOf = (block: Block) => Buffer.byteLength(JSON.stringify(toRequest(block))) + ',"children":[]'.length;

/**
 * The leading blocks that fit one request, each with the children that are `left` for later. A reply names only the
 * outer blocks, so only childless children go along. A table cannot be made without its first row.
 */
export function nextBatch(blocks: readonly Block[]): { request: BlockObjectRequest; left: Block[] }[] {
  const batch = [];
  let [count, bytes] = [0, 0];
  const fits = (...more: Block[]) => {
    const size = more.reduce((sum, block) => sum + bytesOf(block), 0);
    if (count > 0 && (count + more.length > MAX_BLOCKS || bytes + size > MAX_BYTES)) return false;
    [count, bytes] = [count + more.length, bytes + size];
    return true;
  };
  for (const block of blocks.slice(0, MAX_CHILDREN)) {
    const along = block.children.slice(0, block.type === "table" ? 1 : 0);
    if (!fits(block, ...along)) break;
    for (const child of block.children.slice(along.length, MAX_CHILDREN)) {
      if (child.children.length > 0 || !fits(child)) break;
      along.push(child);
    }
    batch.push({ request: toRequest(block, along), left: block.children.slice(along.length) });
  }
  return batch;
}

function propertyContent(type: string, value: PropertyValue): unknown {
  if (Array.isArray(value)) return value.map((item) => (type === "multi_select" ? { name: item } : { id: item }));
  if (type === "title" || type === "rich_text") return richText([{ text: showValue(value) }]);
  if (typeof value !== "string") return value;
  if (type === "select" || type === "status") return { name: value };
  const [start, end = null] = value.split("/");
  return type === "date" ? { start, end } : value;
}

export const propertyRequest = ({ name, type }: Property, value: PropertyValue) =>
  ({ [name]: { [type]: propertyContent(type, value) } }) as UpdatePageParameters["properties"];
