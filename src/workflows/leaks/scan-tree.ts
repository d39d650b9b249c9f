import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { bannedRules, linesAt } from "../../core/leaks/rules.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../runtime/settings.js";
import { currentPlace } from "../projects/overlays.js";
import { requireCheckout } from "../quality/run-gate.js";
import { bannedBrands } from "./gates.js";

export interface TreeScan {
  /** There is no brand to look for. */
  inert: boolean;
  files: number;
  /** A null line means the file's name. The term is left out, because a CI log may be public. */
  findings: { path: string; line: number | null }[];
}

/** Finds what was committed before it was banned, and so is in no later diff. */
export async function scanTree(context: Context): Promise<TreeScan> {
  const { top, repository } = await requireCheckout(context);
  const settings = await readSettings(context, (await currentPlace(context))?.overlay.id);
  const brands = bannedBrands(context, settings);
  const rules = bannedRules(settings.banned_terms, brands);
  const offsetsIn = (text: string) => rules.flatMap((rule) => rule.find(text)).sort((one, other) => one - other);

  async function read(path: string) {
    const file = join(top, path);
    const entry = lstatSync(file, { throwIfNoEntry: false });
    if (entry?.isFile()) return readFileSync(file, "utf8");
    // A file that is missing here is still in the repository.
    return entry?.isSymbolicLink() ? readlinkSync(file) : repository.readFile(":0", path);
  }

  const paths = rules.length > 0 ? await repository.trackedFiles() : [];
  const findings = [];
  for (const path of paths) {
    const text = await read(path);
    if (offsetsIn(path).length > 0) findings.push({ path, line: null });
    for (const line of linesAt(text, offsetsIn(text))) findings.push({ path, line });
  }
  return { inert: brands.length === 0, files: paths.length, findings };
}
