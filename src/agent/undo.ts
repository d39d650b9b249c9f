import { rmSync, statSync } from "node:fs";
import type { Edit } from "../core/journal.js";
import type { Undone } from "../core/ports/agent.js";
import { hashOf, readBytes, sharedEnds, writeAtomically } from "./files.js";
import type { Workspace } from "./workspace.js";

const stateOf = (content: Buffer | undefined) => (content ? hashOf(content) : null);

export function recordEdit(path: string, before: Buffer | undefined, after: Buffer): Edit {
  const { head, tail } = sharedEnds(before ?? [], after);
  const removed = before?.toString("base64", head, before.length - tail) ?? "";
  return { path, before: stateOf(before), after: hashOf(after), head, removed, tail };
}

function undoFile(workspace: Pick<Workspace, "locate">, path: string, edits: readonly Edit[]): Undone["outcome"] {
  const place = workspace.locate(path);
  const isElsewhere = place.outside || place.readOnly || place.shown !== path;
  if (isElsewhere || statSync(place.real, { throwIfNoEntry: false })?.isFile() === false) return "kept";
  let content = readBytes(place);
  if (stateOf(content) === edits[0]?.before) return "unchanged";
  for (const { before, after, head, removed, tail } of edits.toReversed()) {
    const hash = stateOf(content);
    // Any edits before this point were undone already, and the run was then resumed.
    if (hash === edits[0]?.before) break;
    // An edit is recorded before it is made, so a crash can leave the record of one that never was.
    if (hash === before) continue;
    if (!content || hash !== after) return "kept";
    const pieces = [content.subarray(0, head), Buffer.from(removed, "base64"), content.subarray(content.length - tail)];
    content = before === null ? undefined : Buffer.concat(pieces);
  }
  if (content) writeAtomically(place.real, content);
  else rmSync(place.real);
  return content ? "restored" : "removed";
}

/** Takes back the file tools' edits, given in the order that they were made. What commands changed is not known. */
export function undoEdits(workspace: Pick<Workspace, "locate">, edits: readonly Edit[]): Undone[] {
  return [...new Set(edits.map(({ path }) => path))].map((path) => {
    const own = edits.filter((edit) => edit.path === path);
    return { path, outcome: undoFile(workspace, path, own) };
  });
}
