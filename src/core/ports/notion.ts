// Ids are 32 lower-case hex digits. Times are in milliseconds since the epoch, and Notion rounds them down to the minute.

/** A run of text in one style. */
export interface Span {
  text: string;
  bold?: boolean | undefined;
  italic?: boolean | undefined;
  strikethrough?: boolean | undefined;
  code?: boolean | undefined;
  link?: string | undefined;
}

export interface Block {
  /** Notion's own name for it, such as `paragraph` or `heading_2`. */
  type: string;
  text: Span[];
  children: Block[];
  checked?: boolean | undefined;
  language?: string | undefined;
  /** What an image, a file or a link to a page points at. */
  url?: string | undefined;
  /** A table row's. */
  cells?: Span[][] | undefined;
}

/** Notion remembers only who made a thing and who changed it last. */
export interface Authored {
  id: string;
  createdBy: string;
  editedBy: string;
}

export interface LiveBlock extends Block, Authored {
  hasChildren: boolean;
  /** Empty until they have been read. */
  children: LiveBlock[];
  /** A heading that folds, and so holds its section as its children. */
  folds: boolean;
  raw: Record<string, unknown>;
}

export type PropertyValue = string | number | boolean | null | PropertyValue[];

export interface Property {
  id: string;
  name: string;
  type: string;
  value: PropertyValue;
}

export interface Page extends Authored {
  url: string;
  title: string;
  /** A dead page reads exactly like a live one. */
  state: "live" | "archived" | "trashed";
  parent: string | undefined;
  editedAt: number;
  /** Long values are cut short here. `readProperty` gives the whole. */
  properties: Property[];
}

export interface NotionComment {
  id: string;
  discussion: string;
  /** The page or the block that it is on. */
  on: string;
  author: string;
  createdAt: number;
  text: Span[];
}

/** Where new blocks go among their parent's children. */
export type Position = "start" | "end" | { after: string };

/**
 * One integration's view of a workspace. A method that cannot answer throws a `Failure` with one of the codes
 * `notion_token_rejected`, `notion_not_shared`, `notion_forbidden`, `notion_rate_limited`, `notion_rejected` or
 * `notion_unreachable`. A write that may have landed is never retried here.
 */
export interface Notion {
  whoami(): Promise<{ id: string; name: string; workspace: string | null }>;
  /** Undefined if the integration may not read it. */
  userName(id: string): Promise<string | undefined>;

  readPage(id: string): Promise<Page>;
  /** The pages whose titles best match, the most recently edited first. */
  searchPages(title: string): Promise<Page[]>;
  readProperty(page: string, property: Property): Promise<PropertyValue>;
  setProperty(page: string, property: Property, value: PropertyValue): Promise<void>;

  /** One level of a page or a block. */
  listBlocks(parent: string): Promise<LiveBlock[]>;
  /** Takes any number and depth, in as many requests as that needs. Under each parent, blocks land in order. */
  addBlocks(parent: string, blocks: readonly Block[], position: Position): Promise<void>;
  /** Its children go with it, and so does the page or database that it stands for. */
  trashBlock(id: string): Promise<void>;

  /** Only the unresolved comments, and only those on this very page or block. */
  listComments(on: string): Promise<NotionComment[]>;
  readComment(id: string): Promise<NotionComment | undefined>;
  /** Gives its id. */
  postComment(page: string, text: Span[]): Promise<string>;

  listSources(database: string): Promise<{ id: string; name: string }[]>;
  /** Every row of a data source, oldest first. `filter` is in Notion's own form. */
  query(source: string, filter: Record<string, unknown> | undefined): AsyncIterable<Page>;
}
