import * as z from "zod";
import { badUsage } from "../core/problems.js";
import type { Context } from "../runtime/context.js";
import { readTextFile } from "../workflows/files.js";
import { namedFile } from "../workflows/named-file.js";
import { wordsInput } from "./shapes.js";

export const bodyInput = {
  body: wordsInput.optional().describe("The text, in Markdown"),
  body_file: z.string().optional().describe("A file that holds the text"),
};

export function bodyOf({ body, body_file }: z.output<z.ZodObject<typeof bodyInput>>, context: Context): string {
  const text = body_file && !body ? readTextFile(namedFile(context, body_file)).trim() : body;
  if (text && !(body && body_file)) return text;
  throw badUsage("bad_usage", "Give the text once.", "Use either --body or --body-file.");
}
