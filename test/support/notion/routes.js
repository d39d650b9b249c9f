import { routesOf } from "../../forge/fake/http.js";
import { plainId, Refusal, richText, validate } from "./workspace.js";

const QUERY_LIMIT = 10_000;
const notFound = (id) => new Refusal(404, "object_not_found", `Could not find ${id}.`);
const userOf = (space, role) => ({ object: "user", id: space.users[role] });

function parentOf(space, { parent, source }) {
  if (source) return { type: "data_source_id", data_source_id: space.node(source).id, database_id: source };
  const node = parent && space.node(parent);
  if (!node) return { type: "workspace", workspace: true };
  return node.properties ? { type: "page_id", page_id: node.id } : { type: "block_id", block_id: node.id };
}

const common = (space, node) => ({
  id: node.id,
  parent: parentOf(space, node),
  created_time: node.createdAt,
  last_edited_time: node.editedAt,
  created_by: userOf(space, node.createdBy),
  last_edited_by: userOf(space, node.editedBy),
  in_trash: Boolean(node.trashed),
});

const blockOf = (space, node) => ({
  object: "block",
  ...common(space, node),
  has_children: space.childrenOf(node.id).length > 0,
  type: node.type,
  [node.type]: node.content,
});

const cutShort = (property) =>
  property.relation ? { ...property, relation: property.relation.slice(0, 25) } : property;

const pageOf = (space, node) => ({
  object: "page",
  ...common(space, node),
  is_archived: Boolean(node.archived),
  is_locked: false,
  url: space.urlOf(plainId(node.id)),
  public_url: null,
  icon: null,
  cover: null,
  properties: Object.fromEntries(Object.entries(node.properties).map(([name, property]) => [name, cutShort(property)])),
});

const commentOf = (space, { id, discussion, on, text, by, at }) => ({
  object: "comment",
  id,
  discussion_id: discussion,
  parent: parentOf(space, { parent: on.id }),
  created_time: at,
  last_edited_time: at,
  created_by: userOf(space, by),
  display_name: { type: "user", resolved_name: by },
  rich_text: text,
});

function paged({ start_cursor = 0, page_size = 100 }, items, shape = (item) => item, most = 100) {
  validate(page_size <= 100, "page_size should be ≤ 100.");
  const end = Number(start_cursor) + Math.min(page_size, most);
  const has_more = end < items.length;
  return {
    object: "list",
    results: items.slice(start_cursor, end).map(shape),
    has_more,
    next_cursor: has_more ? String(end) : null,
  };
}

function shared(space, id, isKind = () => true) {
  const node = space.node(id);
  if (!node || !isKind(node) || space.pageOf(node).unshared) throw notFound(id);
  return node;
}

const sharedPage = (space, id) => shared(space, id, (node) => node.properties);

/** Gives how many blocks there are. */
function checkBlocks(blocks, depth = 1) {
  validate(blocks.length <= 100, "children.length should be ≤ 100.");
  validate(blocks.length === 0 || depth <= 2, "children should be not present at this depth.");
  return blocks.reduce((total, { type, [type]: { children = [], table_width } }) => {
    const isWhole = children.length > 0 && children.every((row) => row.table_row?.cells.length === table_width);
    validate(type !== "table" || isWhole, "A table needs rows of its width.");
    validate(!(table_width > 100), "cells.length should be ≤ 100.");
    return total + 1 + checkBlocks(children, depth + 1);
  }, 0);
}

function append({ space, params, body: { children, position = { type: "end" }, after } }) {
  const parent = shared(space, params.id);
  validate(!parent.trashed, "Can't edit block that is archived.");
  validate(!after, "after should be not present.");
  validate(checkBlocks(children) <= 1000, "A request takes 1000 blocks.");
  const anchor = position.after_block && space.node(position.after_block.id);
  validate(
    !position.after_block || space.childrenOf(parent.id).includes(anchor),
    "The block to insert after is not a child.",
  );
  const at = { start: 0, end: parent.children.length, after_block: parent.children.indexOf(anchor) + 1 }[position.type];
  const blocks = children.map((child) => space.build(parent.id, child, "bot"));
  parent.children.splice(at, 0, ...blocks);
  space.touch(space.pageOf(parent), "bot");
  return paged({}, blocks, (block) => blockOf(space, block));
}

const option = ({ name }) => ({ id: name, name, color: "default" });
const spelledDate = (date) => (date?.includes("T") ? new Date(date).toISOString().replace("Z", "+00:00") : date);

const stored = {
  title: richText,
  rich_text: richText,
  select: option,
  status: option,
  multi_select: (options) => options.map(option),
  people: (people) => people.map(({ id }) => ({ object: "user", id })),
  date: ({ start, end }) => ({ start: spelledDate(start), end: spelledDate(end), time_zone: null }),
};

const longest = { url: 2000, email: 200, phone_number: 200, multi_select: 100, relation: 100, people: 100 };

function updatePage({ space, params, body }) {
  const page = sharedPage(space, params.id);
  validate(!page.trashed, "Can't edit block that is archived.");
  for (const [name, given] of Object.entries(body.properties)) {
    const { type } = page.properties[name] ?? {};
    validate(type in given, `${name} is expected to be ${type}.`);
    validate(!(given[type]?.length > longest[type]), `${name}.${type}.length should be ≤ ${longest[type]}.`);
    validate(type !== "select" || !given.select?.name.includes(","), "Invalid select option, commas not allowed.");
    page.properties[name][type] = given[type] && stored[type] ? stored[type](given[type]) : given[type];
  }
  space.touch(page, "bot");
  return pageOf(space, page);
}

function readProperty({ space, params, query }) {
  const property = Object.values(sharedPage(space, params.id).properties).find(({ id }) => id === params.property);
  if (!property) throw notFound(params.property);
  const { id, type, [type]: value } = property;
  const itemOf = (content) => ({ object: "property_item", id, type, [type]: content });
  return ["title", "rich_text", "people", "relation"].includes(type) ? paged(query, value, itemOf, 25) : itemOf(value);
}

function matches(row, filter) {
  if (!filter) return true;
  if (filter.and) return filter.and.every((part) => matches(row, part));
  if (filter.timestamp) return row.createdAt >= filter.created_time.on_or_after;
  validate(filter.status, "The filter is not valid.");
  return row.properties[filter.property].status?.name === filter.status.equals;
}

function query({ space, params, body }) {
  shared(space, params.id, (node) => node.name);
  const rows = [...space.nodes.values()].filter(
    (row) => row.source === plainId(params.id) && !row.trashed && matches(row, body.filter),
  );
  const reply = paged(body, rows.slice(0, QUERY_LIMIT), (row) => pageOf(space, row));
  return {
    ...reply,
    request_status: { type: rows.length > QUERY_LIMIT && !reply.has_more ? "incomplete" : "complete" },
  };
}

function commentsOf({ lacks, comments }) {
  if (lacks === "comments")
    throw new Refusal(403, "restricted_resource", "Insufficient permissions for this endpoint.");
  return comments.filter(({ on, deleted }) => !deleted && !on.trashed);
}

export const routes = routesOf("", "/v1", {
  "GET /users/me": ({ space }) => ({
    ...userOf(space, "bot"),
    type: "bot",
    name: "t3",
    bot: { workspace_name: "Shop" },
  }),
  "GET /users/{id}": ({ space, params }) => {
    const name = Object.keys(space.users).find((role) => space.user(role) === params.id);
    return { ...userOf(space, name), type: "person", name };
  },

  "GET /pages/{id}": ({ space, params }) => pageOf(space, sharedPage(space, params.id)),
  "PATCH /pages/{id}": updatePage,
  "GET /pages/{id}/properties/{property}": readProperty,
  "POST /search": ({ space, body }) => {
    const pages = [...space.nodes.values()].filter((node) => node.properties && !node.trashed && !node.unshared);
    return paged(body, pages.filter(({ content }) => content.title.includes(body.query)).reverse(), (page) =>
      pageOf(space, page),
    );
  },

  "GET /blocks/{id}/children": ({ space, params, query }) =>
    paged(query, space.childrenOf(shared(space, params.id).id), (block) => blockOf(space, block)),
  "PATCH /blocks/{id}/children": append,
  "DELETE /blocks/{id}": ({ space, params }) => {
    validate(!shared(space, params.id).trashed, "Can't edit block that is archived.");
    space.trash(params.id);
    return blockOf(space, space.node(params.id));
  },

  "GET /comments": ({ space, query }) => {
    const open = commentsOf(space).filter(({ on, resolved }) => on === shared(space, query.block_id) && !resolved);
    return paged(query, open, (comment) => commentOf(space, comment));
  },
  "GET /comments/{id}": ({ space, params }) => {
    const comment = commentsOf(space).find(({ id }) => plainId(id) === params.id);
    if (!comment) throw notFound(params.id);
    return commentOf(space, comment);
  },
  "POST /comments": ({ space, body }) => {
    commentsOf(space);
    return commentOf(space, space.comment(sharedPage(space, body.parent.page_id).id, body.rich_text, "bot"));
  },

  "GET /databases/{id}": ({ space, params }) => {
    const { id, sources, trashed } = shared(space, params.id, (node) => node.sources);
    const data_sources = sources.map((source) => ({ id: source.id, name: source.name }));
    return { object: "database", id, title: [], in_trash: Boolean(trashed), data_sources };
  },
  "POST /data_sources/{id}/query": query,
});
