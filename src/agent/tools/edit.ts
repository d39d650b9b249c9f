import * as z from "zod";
import { readBytes, readTextBytes, writeAtomically } from "../files.js";
import { recordEdit } from "../undo.js";
import type { Place, Workspace } from "../workspace.js";
import { anchorOf, linesOf } from "./read.js";
import { inStyleOf, replaceOnce } from "./splice.js";
import { defineTool, planAt, succeeded } from "./tool.js";

/** Finding the shortest diff takes time that grows with the square of this. */
const MOST_CHANGED_LINES = 1000;

async function diffOf(path: string, before: Buffer | undefined, after: Buffer): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const [was, now] = [before?.toString() ?? "", after.toString()];
  const patch = createTwoFilesPatch(before ? path : "/dev/null", path, was, now, undefined, undefined, options);
  return patch ?? `The whole of ${path} becomes:\n${now}`;
}

function planEdit<Before extends Buffer | undefined>(
  workspace: Workspace,
  path: string,
  read: (place: Place) => Before,
  change: (before: Before) => Buffer,
) {
  const place = workspace.locate(path);
  return planAt(place, async () => {
    const before = read(place);
    const after = change(before);
    return {
      preview: await diffOf(place.shown, before, after),
      async run(context) {
        if (place.readOnly) throw new Error(`${place.shown} is read-only.`);
        if (before?.equals(after)) return succeeded(`${place.shown} already has that content.`);
        await context.beforeEdit(recordEdit(place.shown, before, after));
        // A person may have taken minutes to approve, and have edited the file meanwhile.
        const current = workspace.locate(path).real === place.real && readBytes(place);
        if (before ? !current || !current.equals(before) : current !== undefined)
          throw new Error(`${place.shown} changed in the meantime, and was left alone. Read it again.`);
        writeAtomically(place.real, after);
        return succeeded(`${before ? "Changed" : "Created"} ${place.shown}.`);
      },
    };
  });
}

const path = z.string().min(1);

export const writeFile = defineTool({
  name: "workspace_write_file",
  description: "Create a file, or replace all of one.",
  effect: "write",
  input: z.strictObject({ path, content: z.string() }),
  plan: (input, workspace) => planEdit(workspace, input.path, readBytes, (file) => inStyleOf(file, input.content)),
});

export const applyPatch = defineTool({
  name: "workspace_apply_patch",
  description: "Replace the text old, which must occur exactly once in the file, with new.",
  effect: "write",
  input: z.strictObject({ path, old: z.string().min(1), new: z.string() }),
  plan: (input, workspace) =>
    planEdit(workspace, input.path, readTextBytes, (file) => replaceOnce(file, input.old, input.new)),
});

export const editAtHash = defineTool({
  name: "workspace_edit_at_hash",
  description: "Replace old with new within one line, if that line's hash still matches.",
  effect: "write",
  input: z.strictObject({ path, line: z.int().min(1), hash: z.string(), old: z.string(), new: z.string() }),
  plan: (input, workspace) =>
    planEdit(workspace, input.path, readTextBytes, (file) => {
      const line = linesOf(file)[input.line - 1];
      if (line === undefined || anchorOf(line) !== input.hash)
        throw new Error(`The anchor ${input.line}#${input.hash} is stale. Read the file again.`);
      return replaceOnce(file, input.old, input.new, input.line);
    }),
});
