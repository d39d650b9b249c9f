import { statSync } from "node:fs";
import { applyEdits, type JSONPath, modify, parse } from "jsonc-parser";
import type { RepoConfig } from "../../core/overlay.js";
import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readTextFile, realPath, replaceFile } from "../files.js";
import { checkOverlay, isOverlayModule } from "./overlay-file.js";
import type { Place } from "./overlays.js";

/** Sets keys of the current repository in its overlay's file, keeps the rest as it is written, and gives the text. */
export function amendRepo(
  { userHome }: Context,
  { overlay, root }: Place,
  file: string,
  changes: readonly (readonly [JSONPath, unknown])[],
): string {
  if (isOverlayModule(file)) throw badUsage("overlay_exists", `${file} is code, which t3 does not edit.`, "Edit it.");
  const repo = overlay.repos.length === 1 ? overlay.repos[0] : overlay.repos.find(({ path }) => path === root);
  if (!repo)
    throw badUsage("ambiguous_repo", `${overlay.id} has several repositories.`, "Run this inside the one you mean.");

  let text = readTextFile(file);
  // The loaded overlay is in merge order, which need not be the file's.
  const index = (parse(text) as { repos: RepoConfig[] }).repos.findIndex(({ name }) => name === repo.name);
  const formattingOptions = { insertSpaces: true, tabSize: 2, keepLines: true };
  for (const [path, value] of changes)
    text = applyEdits(text, modify(text, ["repos", index, ...path], value, { formattingOptions }));
  checkOverlay(parse(text), file, userHome);
  replaceFile(realPath(file), text, statSync(file).mode);
  return text;
}
