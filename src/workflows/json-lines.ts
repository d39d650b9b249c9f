import * as z from "zod";
import { parsedShallow } from "../core/nesting.js";
import { badUsage, Failure } from "../core/problems.js";
import { spelledOut } from "../core/text.js";
import type { Context } from "../runtime/context.js";
import { expandPath, MIB, readTextFile } from "./files.js";

const MAX_IMPORT_BYTES = 256 * MIB;

/** Loses nothing, and is still safe on a terminal. */
export const toJsonLines = (records: readonly unknown[]): string =>
  records.map((record) => spelledOut(JSON.stringify(record))).join("\n");

export const badImport = (why: string) => badUsage("bad_import", why, "Correct the file. Nothing was imported.");

/** Every line of a file, or an error that names the first bad one. */
export function readJsonLines<T>({ cwd, userHome }: Context, typed: string, schema: z.ZodType<T>): T[] {
  const file = expandPath(typed, cwd, userHome);
  const parseLine = (line: string, index: number) => {
    const where = `Line ${index + 1} of ${file}`;
    try {
      return line.trim() ? [schema.parse(parsedShallow<unknown>(where, () => JSON.parse(line)))] : [];
    } catch (error) {
      if (error instanceof Failure) throw error;
      const why = error instanceof z.ZodError ? `is not valid:\n${z.prettifyError(error)}` : "is not JSON.";
      throw badImport(`${where} ${why}`);
    }
  };
  return readTextFile(file, MAX_IMPORT_BYTES).split("\n").flatMap(parseLine);
}
