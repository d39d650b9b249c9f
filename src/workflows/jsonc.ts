import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { parsedShallow } from "../core/nesting.js";
import { badUsage } from "../core/problems.js";
import { readTextFile } from "./files.js";

/** JSON as a person writes it, with comments and trailing commas. A mistake is a problem with this code. */
export function parseJsoncFile(file: string, code: string): unknown {
  const text = readTextFile(file);
  const errors: ParseError[] = [];
  const value = parsedShallow<unknown>(file, () => parse(text, errors, { allowTrailingComma: true }));
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split("\n").length;
  const what = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw badUsage(
    code,
    `${file}, line ${line}: ${what}.`,
    "Use JSON with straight quotes. Comments and trailing commas are allowed.",
  );
}
