import { refused } from "../core/problems.js";
import type { Context } from "../runtime/context.js";
import { expandPath, leadsInto } from "./files.js";
import { hiddenPaths } from "./workspace/sandbox.js";

/** The path of a file that the caller wants t3 to read. An agent cannot have it read one that is hidden from agents. */
export function namedFile(context: Context, typed: string): string {
  const path = expandPath(typed, context.cwd, context.userHome);
  if (context.actor === "agent" && hiddenPaths(context).some((hidden) => leadsInto(path, hidden)))
    throw refused(
      "hidden_file",
      `${path} is among the credentials or t3's own files, which an agent cannot read.`,
      "Name a file somewhere else.",
    );
  return path;
}
