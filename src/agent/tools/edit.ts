import { isAscii, isUtf8 } from "node:buffer";
import * as z from "zod";
import { hashOf, isBinary, readBytes, readTextBytes, writeAtomically } from "../files.js";
import { recordEdit } from "../undo.js";
import type { Place, Workspace } from "../workspace.js";
import { anchorOf, linesOf } from "./read.js";
import { inStyleOf, replaceOnce } from "./splice.js";
import { defineTool, planAt, shownWith, succeeded } from "./tool.js";

/** Finding the shortest diff takes time that grows with the square of this. */
const MOST_CHANGED_LINES = 1000;

async function diffOf(path: string, before: Buffer | undefined, after: Buffer): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const [was, now] = [before?.toString() ?? "", after.toString()];
  const patch = createTwoFilesPatch(before ? path : "/dev/null", path, was, now, undefined, undefined, options);
  return patch ?? `The whole of ${path} becomes:\n${now}`;
}

const changedMeanwhile = ({ shown }: Place) =>
  new Error(`${shown} changed in the meantime, and was left alone. Read it again with workspace_read_file.`);

const notUtf8 = () =>
  new Error(
    "The file is not UTF-8, and this would damage it. Use workspace_apply_patch with only ASCII in old and new.",
  );

/** A file is replaced only if the model can know what that throws away. */
function readToReplace({ seen }: Workspace, place: Place): Buffer | undefined {
  const file = readBytes(place);
  if (!file || isBinary(file)) return file;
  if (!isUtf8(file)) throw notUtf8();
  if (seen.has(place.shown) && seen.get(place.shown) !== hashOf(file)) throw changedMeanwhile(place);
  return file;
}

/** Text outside ASCII goes into a file in another encoding only where the text that it replaces is UTF-8 too. */
function patch(file: Buffer, input: { old: string; new: string; line?: number }): Buffer {
  if (!isUtf8(file) && isAscii(Buffer.from(input.old)) && !isAscii(Buffer.from(input.new))) throw notUtf8();
  return replaceOnce(file, input.old, input.new, input.line);
}

function planEdit<Before extends Buffer | undefined>(
  workspace: Workspace,
  path: string,
  read: (place: Place) => Before,
  change: (before: Before) => Buffer,
) {
  const place = workspace.locate(path);
  function requireUnchanged(before: Before) {
    const current = workspace.locate(path).real === place.real && readBytes(place);
    if (before ? !current || !current.equals(before) : current !== undefined) throw changedMeanwhile(place);
  }
  return planAt(place, async () => {
    const before = read(place);
    const after = change(before);
    return {
      preview: await diffOf(place.shown, before, after),
      async run(context) {
        if (place.readOnly) throw new Error(`${place.shown} is read-only.`);
        if (before?.equals(after)) return succeeded(`${place.shown} already has that content.`);
        // A person may have taken minutes to approve, and have edited the file meanwhile. Recording takes time too.
        requireUnchanged(before);
        const edit = recordEdit(place.shown, before, after);
        await context.beforeEdit(edit);
        requireUnchanged(before);
        writeAtomically(place.real, after);
        const output = `${before ? "Changed" : "Created"} ${place.shown}.`;
        // A patch does not show the model what somebody else changed.
        const isKnown = !before || (workspace.seen.get(place.shown) ?? edit.before) === edit.before;
        return isKnown ? shownWith(workspace, [place.shown, edit.after], output) : succeeded(output);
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
  plan: (input, workspace) =>
    planEdit(
      workspace,
      input.path,
      (place) => readToReplace(workspace, place),
      (file) => inStyleOf(file, input.content),
    ),
});

export const applyPatch = defineTool({
  name: "workspace_apply_patch",
  description: "Replace the text old, which must occur exactly once in the file, with new.",
  effect: "write",
  input: z.strictObject({ path, old: z.string().min(1), new: z.string() }),
  plan: (input, workspace) => planEdit(workspace, input.path, readTextBytes, (file) => patch(file, input)),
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
      return patch(file, input);
    }),
});
