import { hash } from "node:crypto";
import * as z from "zod";
import { clip, count } from "../../core/text.js";
import { hashOf, readTextBytes } from "../files.js";
import { defineTool, MOST_CHARACTERS, page, planAt, shownWith } from "./tool.js";

const PAGE_LINES = 2000;

/** Lines as the model sees them: without a byte order mark or line endings. */
export function linesOf(bytes: Buffer): string[] {
  const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export const anchorOf = (line: string): string => hash("sha256", line).slice(0, 6);

const reader = (name: string, description: string, label: (line: string, number: number) => string) =>
  defineTool({
    name,
    description,
    effect: "read",
    input: z.strictObject({
      path: z.string().min(1),
      start_line: z.int().min(1).default(1),
      end_line: z.int().min(1).optional(),
    }),
    plan({ path, start_line, end_line }, workspace) {
      if (end_line !== undefined && end_line < start_line) throw new Error("end_line is before start_line.");
      const place = workspace.locate(path);
      return planAt(place, () => ({
        preview: place.shown,
        run() {
          const bytes = readTextBytes(place);
          const having = (output: string) => shownWith(workspace, [place.shown, hashOf(bytes)], output);
          const lines = linesOf(bytes);
          if (lines.length === 0) return having("[The file is empty.]");
          if (start_line > lines.length) throw new Error(`${place.shown} has only ${count(lines.length, "line")}.`);
          const show = (line: string, index: number) => label(line, index + 1) + clip(line, MOST_CHARACTERS);
          const more = (next: number) => `Continue with start_line ${next + 1}.`;
          return having(page(lines.slice(0, end_line), start_line - 1, PAGE_LINES, show, more));
        },
      }));
    },
  });

export const readFile = reader("workspace_read_file", "Read a text file, or a range of its lines.", () => "");

export const readFileHashed = reader(
  "workspace_read_file_hashed",
  "Read a file as LINE#HASH|content, for workspace_edit_at_hash.",
  (line, number) => `${number}#${anchorOf(line)}|`,
);
