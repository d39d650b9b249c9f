import { randomUUID } from "node:crypto";

export const plainId = (id) => id.replaceAll("-", "");

/** Notion rounds times down to the minute. */
const minute = (time) => new Date(time - (time % 60_000)).toISOString();

export class Refusal extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export function validate(condition, message) {
  if (!condition) throw new Refusal(400, "validation_error", message);
}

const unstyled = { bold: false, italic: false, strikethrough: false, underline: false, code: false, color: "default" };

/** Text as Notion stores it, with its limits and its rewriting of links. */
export function richText(items) {
  if (typeof items === "string") return richText([{ text: { content: items } }]);
  validate(items.length <= 100, "rich_text.length should be ≤ 100.");
  return items.map(({ text: { content, link }, annotations }) => {
    validate(content.length <= 2000 && content.isWellFormed(), "text.content.length should be ≤ 2000.");
    validate(!link || (URL.canParse(link.url) && link.url.length <= 2000), "Invalid URL for link.");
    const href = link ? new URL(link.url).href.replace(/^https:\/\/www\.notion\.so(?=\/)/, "") : null;
    const text = { content, link: href && { url: href } };
    return { type: "text", text, annotations: { ...unstyled, ...annotations }, plain_text: content, href };
  });
}

function contentOf(type, given) {
  if (type === "table") return { has_column_header: false, has_row_header: false, ...given };
  if (type === "table_row") return { cells: given.cells.map(richText) };
  if (type === "image") return { ...given, caption: richText(given.caption ?? []) };
  if (!given.rich_text) return given;
  const text = { ...given, rich_text: richText(given.rich_text) };
  if (type === "code") return { caption: [], ...text };
  return {
    color: "default",
    ...(type === "paragraph" && { icon: null }),
    ...(type.startsWith("heading") && { is_toggleable: false }),
    ...text,
  };
}

/** A Notion workspace, and what its people can do in it by hand. Ids are given without dashes. */
export class Workspace {
  users = { bot: randomUUID(), owner: randomUUID(), stranger: randomUUID() };
  /** Pages, blocks and databases. */
  nodes = new Map();
  comments = [];
  now = Date.now;

  user = (role) => plainId(this.users[role]);
  node = (id) => this.nodes.get(plainId(id));
  pageOf = (node) => (node.properties || !node.parent ? node : this.pageOf(this.node(node.parent)));
  childrenOf = (id) => this.node(id).children.filter((child) => !child.trashed);
  urlOf = (id) => `https://www.notion.so/team/A-Title-${id}?pvs=4`;

  add(fields, by = "owner") {
    const [id, at] = [randomUUID(), minute(this.now())];
    const node = { id, children: [], createdBy: by, editedBy: by, createdAt: at, editedAt: at, ...fields };
    this.nodes.set(plainId(id), node);
    return node;
  }

  touch(node, by) {
    for (const changed of [node, this.pageOf(node)])
      Object.assign(changed, { editedBy: by, editedAt: minute(this.now()) });
  }

  /** `properties` maps each name to `{ [type]: value }`. A page in a page is also a block there. */
  addPage(title, { by, parent, source, properties = {}, ...state } = {}) {
    const all = Object.entries({ Name: { title: richText(title) }, ...properties }).map(([name, value], index) => [
      name,
      { id: `p%3A${index}`, type: Object.keys(value)[0], ...value },
    ]);
    const page = this.add(
      { type: "child_page", content: { title }, parent, source, properties: Object.fromEntries(all), ...state },
      by,
    );
    if (parent) this.node(parent).children.push(page);
    return plainId(page.id);
  }

  addDatabase(names = ["Tasks"]) {
    const sources = names.map((name) => this.add({ name }));
    return { id: plainId(this.add({ sources }).id), sources: sources.map(({ id }) => plainId(id)) };
  }

  /** Makes a block from its form in a request, without placing it. */
  build(parent, request, by) {
    const { children = [], ...given } = request[request.type];
    const block = this.add({ type: request.type, content: contentOf(request.type, given), parent }, by);
    block.children = children.map((child) => this.build(block.id, child, by));
    return block;
  }

  addBlock(parent, type, text, { by = "owner", ...more } = {}) {
    const block = this.build(parent, { type, [type]: { ...(text !== undefined && { rich_text: text }), ...more } }, by);
    this.node(parent).children.push(block);
    return plainId(block.id);
  }

  edit(id, text, by = "owner") {
    this.node(id).content.rich_text = richText(text);
    this.touch(this.node(id), by);
  }

  trash(id) {
    for (const child of this.node(id).children) this.trash(child.id);
    this.node(id).trashed = true;
  }

  comment(on, text, by = "owner") {
    const comment = {
      id: randomUUID(),
      discussion: randomUUID(),
      on: this.node(on),
      text: richText(text),
      by,
      at: minute(this.now()),
    };
    this.comments.push(comment);
    return comment;
  }

  /** What a person sees: one line for each block, indented by its depth. */
  lines(id, indent = "") {
    return this.childrenOf(id).flatMap((block) => [
      indent + (block.content.title ?? block.content.rich_text?.map((item) => item.plain_text).join("") ?? block.type),
      ...(block.properties ? [] : this.lines(block.id, `${indent}  `)),
    ]);
  }
}
