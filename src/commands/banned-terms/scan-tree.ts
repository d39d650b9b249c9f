import * as z from "zod";
import { done, refused } from "../../core/problems.js";
import { count } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { scanTree } from "../../workflows/leaks/scan-tree.js";

const INERT = "brand backstop INERT: banned_brands is unpopulated";
const POPULATE = `t3 config set banned_brands '["NAME"]', or set TEATREE_BANNED_BRANDS`;

export const command = defineCommand({
  details: "It reads every tracked file and its name, and lists the places without the terms.",
  needs: "read",
  input: z.object({
    require_brands: z.boolean().default(false).describe("Refuse, rather than warn, when no brand is banned"),
  }),
  output: z.object({
    inert: z.boolean(),
    files: z.int(),
    findings: z.array(z.object({ path: z.string(), line: z.int().nullable() })),
  }),

  async run({ require_brands }, context) {
    const value = await scanTree(context);
    if (value.inert && require_brands) throw refused("brands_unset", `${INERT}.`, POPULATE);
    if (value.findings.length === 0) return done(value);
    const message = `A banned term or brand is in ${count(value.findings.length, "place")}.`;
    const next = "Take each out. Earlier commits still have them.";
    return { status: "refused", value, problems: [{ code: "banned_term", message, next }] };
  },

  render: ({ inert, files, findings }, { strong }) =>
    [
      ...findings.map(({ path, line }) => `${path}:${line ?? " its name"}`),
      ...(inert ? [strong(`WARNING: ${INERT}.`), `To arm it: ${POPULATE}.`] : []),
      ...(inert || findings.length > 0 ? [] : [`Nothing banned is in ${count(files, "tracked file")}.`]),
    ].join("\n"),
});
