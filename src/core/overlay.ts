import * as z from "zod";
import { hostedKinds, mergeMethods } from "./ports/forge.js";

const name = z.string().regex(/^\w[\w.-]{0,63}$/, "use up to 64 letters, digits, dots, dashes and underscores");
const commands = z.array(z.string().trim().min(1));

const forge = z.strictObject({
  kind: z.enum(hostedKinds),
  url: z
    .url({ protocol: /^https?$/, error: "use the forge's web address, such as https://git.example.com" })
    .refine((url) => !url.includes("@"), "leave credentials out of the address, and name them under token")
    .transform((url) => url.replace(/\/+$/, ""))
    .optional(),
  repo: z
    .string()
    .regex(/^[\w.-]+(\/[\w.-]+)+$/, "use owner/name")
    .optional(),
  token: z
    .union([z.strictObject({ env: z.string().min(1) }), z.strictObject({ command: z.string().min(1) })], {
      error: 'use { "env": "VARIABLE" } or { "command": "pass show forge" }, never the token itself',
    })
    .optional(),
});

const repo = z.strictObject({
  name,
  path: z.string().min(1),
  base: z
    .string()
    .regex(/^[^-\s~^:?*[\\][^\s~^:?*[\\]*$/, "use a branch name")
    .optional(),
  remote: name.optional(),
  forge: forge.optional(),
  setup: commands.optional(),
  checks: commands.optional(),
  ci: z.boolean().default(true),
  merge_method: z.enum(mergeMethods).optional(),
  after: z.array(name).default([]),
});

export const overlaySchema = z.strictObject({
  $schema: z.string().optional(),
  name,
  repos: z.array(repo).min(1),
  allowed_hosts: z.array(z.string().min(1)).default([]),
});

export type RepoConfig = z.output<typeof repo>;

/** One client's repositories and rules. Paths are absolute, and repositories are in the order that they merge. */
export interface Overlay extends z.output<typeof overlaySchema> {
  /** Keys its settings and tickets: the name if it is registered, and otherwise the repository's path. */
  id: string;
}
