import { realpathSync } from "node:fs";
import { pageUrl, parseNotionUrl } from "../../core/notion/address.js";
import { badUsage } from "../../core/problems.js";
import {
  type IssueAddress,
  parseIssueUrl,
  parsePullUrl,
  parseShortReference,
  type ShortReference,
  withoutCredential,
} from "../../core/remotes.js";
import { clip } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { isFile } from "../files.js";
import { namedFile } from "../named-file.js";

/** A ticket as somebody typed it. */
export type Reference =
  | { kind: "id"; id: number }
  | ({ kind: "number" } & ShortReference)
  | ({ kind: "url" } & IssueAddress)
  | ({ kind: "pull"; shown: string } & IssueAddress)
  | { kind: "notion"; url: string }
  | { kind: "file"; path: string };

export function parseReference(typed: string, context: Context): Reference {
  const text = typed.trim();
  if (/^t[1-9]\d{0,9}$/i.test(text)) return { kind: "id", id: Number(text.slice(1)) };
  const short = parseShortReference(text, "#");
  if (short && !short.repo) return { kind: "number", ...short };

  const path = namedFile(context, text);
  if (isFile(path)) return { kind: "file", path: realpathSync(path) };
  if (short) return { kind: "number", ...short };
  const page = parseNotionUrl(text);
  if (page) return { kind: "notion", url: pageUrl(page) };
  const address = parseIssueUrl(text);
  if (address) return { kind: "url", ...address };

  const shown = clip(withoutCredential(text), 200);
  const pull = parsePullUrl(text);
  if (pull) return { kind: "pull", shown, ...pull };
  if (text.includes("://")) {
    throw badUsage(
      "bad_ticket",
      `${shown} is not the URL of an issue.`,
      "Use one like https://github.com/OWNER/REPO/issues/12",
    );
  }
  throw badUsage(
    "bad_ticket",
    `${shown} is not a file, an issue or a ticket.`,
    "Give an issue's URL or number, a Markdown file, or a ticket such as T3.",
  );
}
