import { readFrontMatter } from "../../core/front-matter.js";
import { badUsage } from "../../core/problems.js";
import { oneLine } from "../../core/text.js";
import { readTextFile } from "../files.js";

const MAX_TITLE = 200;

/** The title is the front matter's, or else the first line, heading or not. The body is all the rest. */
export function readTicketFile(path: string): { title: string; body: string } {
  const matter = readFrontMatter(readTextFile(path));
  const declared = matter.text("title");
  // Issue templates often open with a comment.
  const content = matter.body.replace(/^(\s*<!--[^]*?-->)+/, "").trim();
  if (declared) return { title: oneLine(declared), body: content };

  const [firstLine = "", ...rest] = content.split("\n");
  const title = oneLine(firstLine).replace(/^#+ ?(?!\d)| #+$/g, "");
  if (!title)
    throw badUsage(
      "empty_ticket",
      `${path} has no title.`,
      "Put a title on its first line, and what you want below it.",
    );
  const body = title.length > MAX_TITLE ? content : rest.join("\n").replace(/^(=+|-{2,})[ \t]*(\n|$)/, "");
  return { title, body: body.trim() };
}
