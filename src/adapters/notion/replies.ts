import type {
  BlockObjectResponse,
  CommentObjectResponse,
  PageObjectResponse,
  RichTextItemResponse,
} from "@notionhq/client";
import { pageUrl, plainId } from "../../core/notion/address.js";
import { tidyDate } from "../../core/notion/properties.js";
import { plainText } from "../../core/notion/spans.js";
import type { LiveBlock, NotionComment, Page, PropertyValue, Span } from "../../core/ports/notion.js";

/** Most of what Notion sends keeps its content under the name of its type. */
type Typed = { type: string };

const contentOf = (typed: Typed): unknown => Reflect.get(typed, typed.type);

const idIn = (parent: Typed) => {
  const id = contentOf(parent);
  return typeof id === "string" ? plainId(id) : undefined;
};

const toSpans = (items: readonly RichTextItemResponse[]): Span[] =>
  items.map(({ plain_text, href, annotations: { bold, italic, strikethrough, code } }) => ({
    text: plain_text,
    link: href ?? undefined,
    bold,
    italic,
    strikethrough,
    code,
  }));

const authorsOf = ({ id, created_by, last_edited_by }: BlockObjectResponse | PageObjectResponse) => ({
  id: plainId(id),
  createdBy: plainId(created_by.id),
  editedBy: plainId(last_edited_by.id),
});

/** What the types of block have between them. */
interface BlockContent {
  rich_text?: RichTextItemResponse[];
  caption?: RichTextItemResponse[];
  cells?: RichTextItemResponse[][];
  title?: string | RichTextItemResponse[];
  expression?: string;
  checked?: boolean;
  language?: string;
  is_toggleable?: boolean;
  url?: string;
  external?: { url: string };
  file?: { url: string };
  page_id?: string;
  database_id?: string;
}

export function toBlock(raw: BlockObjectResponse): LiveBlock {
  const content = contentOf(raw) as BlockContent;
  const words = content.rich_text ?? content.caption ?? content.title ?? content.expression ?? [];
  const page = raw.type.startsWith("child_") ? raw.id : (content.page_id ?? content.database_id);
  return {
    ...authorsOf(raw),
    type: raw.type,
    text: typeof words === "string" ? [{ text: words }] : toSpans(words),
    cells: content.cells?.map(toSpans),
    checked: content.checked,
    language: content.language,
    // An upload's signature is new at every reading, and must not look like an edit.
    url: page ? pageUrl(plainId(page)) : (content.url ?? content.external?.url ?? content.file?.url.split("?")[0]),
    folds: content.is_toggleable ?? false,
    hasChildren: raw.has_children,
    children: [],
    raw,
  };
}

type ValueParts = Partial<Record<"name" | "id" | "object" | "start" | "end" | "prefix" | "state", string | null>> & {
  type?: string;
  number?: number | null;
};

/** One option, person, page, file, date or computed value. */
function simplify(value: unknown): PropertyValue {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") return value;
  if (Array.isArray(value)) return value.map(simplify);
  const { name, id, object, start, end, prefix, number, state, type }: ValueParts = value ?? {};
  if (start) return [start, ...(end ? [end] : [])].map(tidyDate).join("/");
  if (id && (object || !name)) return plainId(id);
  if (prefix !== undefined) return prefix ? `${prefix}-${number}` : (number ?? null);
  return name ?? state ?? (type ? toValue({ ...(value as object), type }) : null);
}

export function toValue(property: Typed): PropertyValue {
  const content = contentOf(property);
  const isText = property.type === "title" || property.type === "rich_text";
  return isText ? plainText(toSpans([content].flat() as RichTextItemResponse[])) : simplify(content);
}

export function toPage(raw: PageObjectResponse): Page {
  const properties = Object.entries(raw.properties).map(([name, property]) => ({
    id: property.id,
    name,
    type: property.type,
    value: toValue(property),
  }));
  return {
    ...authorsOf(raw),
    url: pageUrl(plainId(raw.id)),
    title: String(properties.find(({ type }) => type === "title")?.value ?? ""),
    state: raw.in_trash ? "trashed" : raw.is_archived ? "archived" : "live",
    parent: idIn(raw.parent),
    editedAt: Date.parse(raw.last_edited_time),
    properties,
  };
}

export const toComment = (raw: CommentObjectResponse): NotionComment => ({
  id: plainId(raw.id),
  discussion: plainId(raw.discussion_id),
  on: idIn(raw.parent) ?? "",
  author: plainId(raw.created_by.id),
  createdAt: Date.parse(raw.created_time),
  text: toSpans(raw.rich_text),
});
