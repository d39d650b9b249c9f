import {
  Client,
  collectPaginatedAPI,
  type FullDataSourceQueryFilter,
  isFullBlock,
  isFullComment,
  isFullDatabase,
  isFullPage,
  iterateAllDataSourceRows,
} from "@notionhq/client";
import { once } from "../../core/async.js";
import { pageUrl, plainId } from "../../core/notion/address.js";
import type { Notion, Position, PropertyValue } from "../../core/ports/notion.js";
import { failed, hasCode } from "../../core/problems.js";
import { hideToken } from "../hide-token.js";
import { toBlock, toComment, toPage, toValue } from "./replies.js";
import { nextBatch, propertyRequest, richText } from "./requests.js";
import { explain, patientFetch } from "./transport.js";

const VERSION = "2026-03-11";
/** Beyond all the tries and waits of one call, each of which has its own limit. */
const CALL_TIMEOUT_MS = 600_000;

/** An integration that may not read content is sent ids alone. */
function whole<T, Whole extends T>(reply: T, isWhole: (reply: T) => reply is Whole): Whole {
  if (isWhole(reply)) return reply;
  throw failed(
    "notion_forbidden",
    "The integration may not read this content.",
    "Give it the capability in Notion's settings.",
  );
}

const placed = (position: Position) =>
  typeof position === "string"
    ? { type: position }
    : { type: "after_block" as const, after_block: { id: position.after } };

export function createNotion(baseUrl: string, auth: string, signal: AbortSignal): Notion {
  const client = new Client({
    auth,
    baseUrl,
    notionVersion: VERSION,
    fetch: async (url, init) => hideToken(await patientFetch(signal)(url, init), auth),
    retry: false,
    timeoutMs: CALL_TIMEOUT_MS,
    // It would print each failure that t3 goes on to explain.
    logger: () => {},
  });

  function fail(error: unknown, id?: string): never {
    signal.throwIfAborted();
    throw explain(error, id ? pageUrl(id) : "the workspace");
  }

  const about = <T>(id: string | undefined, request: Promise<T>) => request.catch((error: unknown) => fail(error, id));

  const unless = <T>(codes: string[], request: Promise<T>) =>
    request.catch((error: unknown) => (codes.some((code) => hasCode(error, code)) ? undefined : Promise.reject(error)));

  const addBlocks: Notion["addBlocks"] = async (block_id, blocks, position) => {
    for (let sent = 0; sent < blocks.length;) {
      const batch = nextBatch(blocks.slice(sent));
      const children = batch.map(({ request }) => request);
      const { results } = await about(
        block_id,
        client.blocks.children.append({ block_id, children, position: placed(position) }),
      );
      for (const [index, { left }] of batch.entries()) {
        const id = results[index]?.id;
        if (!id)
          throw failed(
            "write_not_confirmed",
            "Notion accepted some blocks, but did not make them.",
            "Run the command again.",
          );
        await addBlocks(id, left, "end");
        position = { after: id };
      }
      sent += batch.length;
    }
  };

  return {
    addBlocks,

    whoami: once(async () => {
      const me = await about(undefined, client.users.me({}));
      const workspace = me.type === "bot" && "workspace_name" in me.bot ? me.bot.workspace_name : null;
      return { id: plainId(me.id), name: me.name ?? "an unnamed integration", workspace };
    }),

    userName: async (user_id) =>
      (await unless(["notion_forbidden", "notion_not_shared"], about(undefined, client.users.retrieve({ user_id }))))
        ?.name ?? undefined,

    readPage: async (page_id) => toPage(whole(await about(page_id, client.pages.retrieve({ page_id })), isFullPage)),

    async searchPages(query) {
      const sort = { timestamp: "last_edited_time", direction: "descending" } as const;
      const { results } = await about(
        undefined,
        client.search({ query, sort, filter: { property: "object", value: "page" } }),
      );
      return results.filter(isFullPage).map(toPage);
    },

    async readProperty(page_id, { id: property_id, type, value }) {
      // A page itself gives only the first 25 people, pages or mentions of these.
      if (!["title", "rich_text", "people", "relation"].includes(type)) return value;
      const items: PropertyValue[] = [];
      for (let start_cursor: string | undefined; ;) {
        const reply = await about(page_id, client.pages.properties.retrieve({ page_id, property_id, start_cursor }));
        if (reply.object !== "list") return toValue(reply);
        items.push(...reply.results.map(toValue));
        if (!reply.next_cursor) return Array.isArray(value) ? items : items.join("");
        start_cursor = reply.next_cursor;
      }
    },

    async setProperty(page_id, property, value) {
      await about(page_id, client.pages.update({ page_id, properties: propertyRequest(property, value) }));
    },

    async listBlocks(block_id) {
      const blocks = await about(block_id, collectPaginatedAPI(client.blocks.children.list, { block_id }));
      return blocks.map((block) => toBlock(whole(block, isFullBlock)));
    },

    async trashBlock(block_id) {
      await about(block_id, client.blocks.delete({ block_id }));
    },

    listComments: async (block_id) =>
      (await about(block_id, collectPaginatedAPI(client.comments.list, { block_id }))).map(toComment),

    async readComment(comment_id) {
      const comment = await unless(["notion_not_shared"], about(undefined, client.comments.retrieve({ comment_id })));
      return comment && toComment(whole(comment, isFullComment));
    },

    postComment: async (page_id, text) =>
      plainId((await about(page_id, client.comments.create({ parent: { page_id }, rich_text: richText(text) }))).id),

    async listSources(database_id) {
      const database = whole(await about(database_id, client.databases.retrieve({ database_id })), isFullDatabase);
      if (database.in_trash)
        throw failed(
          "notion_dead_page",
          `The database ${pageUrl(database_id)} is in the trash.`,
          "Restore it, or use the one that replaced it.",
        );
      return database.data_sources.map(({ id, name }) => ({ id: plainId(id), name }));
    },

    async *query(data_source_id, filter) {
      try {
        // Notion judges the filter. This helper goes on past the 10,000 rows at which one query stops.
        const query = { data_source_id, filter: filter as FullDataSourceQueryFilter | undefined };
        for await (const row of iterateAllDataSourceRows(client, query)) if (isFullPage(row)) yield toPage(row);
      } catch (error) {
        fail(error, data_source_id);
      }
    },
  };
}
