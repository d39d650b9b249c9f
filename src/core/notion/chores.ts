/** A change to a page, as somebody asked for it. */
export type NotionWrite = { page: string; text: string } & (
  | { kind: "append"; occasion?: string | undefined }
  | { kind: "comment"; occasion?: string | undefined; marker?: string | undefined }
  | { kind: "section"; heading: string }
  | { kind: "property"; name: string }
);

export type NotionChore =
  | { kind: "notion_write"; overlay: string | undefined; approval: number; signed: boolean; write: NotionWrite }
  | { kind: "notion_row"; overlay: string; page: string };

/** The start of the key of every task that files this row. */
export const rowTaskKey = (page: string): string => `notion row ${page}`;
