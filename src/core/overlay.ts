import * as z from "zod";
import { overlayJobs } from "./learning/jobs.js";
import { notionKeys } from "./notion/config.js";
import type { OverlayHooks } from "./overlay-hooks.js";
import { hostedKinds, mergeMethods } from "./ports/forge.js";

const name = z.string().regex(/^\w[\w.-]{0,63}$/, "use up to 64 letters, digits, dots, dashes and underscores");
const text = z.string().trim().min(1);
const commands = z.array(text);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "use the name of an environment variable");
const variables = z.record(variable, z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({});
const insideRepo = text.refine((path) => !/^[/~]|(^|\/)\.\.(\/|$)/.test(path), "use a path inside the repository");

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"));
  } catch {
    return false;
  }
}

/** Not trimmed, because a space at its end may be part of it. */
const pattern = z.string().min(1).refine(isPattern, "use a regular expression");

/** Zod can check that a hook is a function, and TypeScript checks the rest. */
const hook = <Name extends keyof OverlayHooks>(_name: Name) =>
  z.custom<OverlayHooks[Name]>((value) => typeof value === "function", "use a function, in a TypeScript overlay");

const tokenSource = z.union([z.strictObject({ env: variable }), z.strictObject({ command: text })], {
  error: 'use { "env": "VARIABLE" } or { "command": "pass show forge" }, never the token itself',
});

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
  token: tokenSource.optional(),
});

const anyDatabase = { env: variable.default("DATABASE_URL"), after_restore: commands.default([]) };

const database = z.discriminatedUnion(
  "kind",
  [
    z
      .strictObject({
        kind: z.literal("postgres"),
        url: z.string().regex(/^postgres(ql)?:\/\//, "use a URL such as postgres://localhost/postgres"),
        template: text.optional(),
        dump: text.optional(),
        ...anyDatabase,
      })
      .refine(({ template, dump }) => !(template && dump), 'give "template" or "dump", not both'),
    z.strictObject({
      kind: z.literal("sqlite"),
      template: text.optional(),
      path: insideRepo.optional(),
      ...anyDatabase,
    }),
    z.strictObject({ kind: z.literal("command"), create: text, drop: text, url: text, ...anyDatabase }),
  ],
  { error: 'use an object whose "kind" is postgres, sqlite or command' },
);

const service = () =>
  z.strictObject({
    run: text,
    ready: z
      .union([z.string().startsWith("/", 'use a path such as "/health"'), z.strictObject({ command: text })], {
        error: 'use a path such as "/health", or { "command": … }',
      })
      .optional(),
    port: z.union([variable, z.literal(false)]).default("PORT"),
    after: z.array(name).default([]),
    env: variables,
    timeout_seconds: z.number().positive().default(60),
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
  when: z.array(text).default([]),
  after: z.array(name).default([]),
  copy: z.array(insideRepo).default([]),
  env: variables,
  env_file: insideRepo.optional(),
  setup: commands.optional(),
  seed: z
    .union([
      z.literal(false),
      z.strictObject({ install: text, lockfiles: z.array(insideRepo).min(1), folders: z.array(insideRepo).min(1) }),
    ])
    .optional(),
  database: database.optional(),
  services: z.record(name, z.lazy(service)).default({}),
  compose: insideRepo.optional(),
  disposable: z.array(insideRepo).default([]),
  checks: commands.optional(),
  ci: z.boolean().default(true),
  merge_method: z.enum(mergeMethods).optional(),
  commit_pattern: pattern.optional(),
  allow_secrets_in: z.array(insideRepo).default([]),
  mutation: z
    .strictObject({
      modules: z.array(insideRepo).default([]),
      command: text.optional(),
      report: z.union([z.literal(false), insideRepo]).default("reports/mutation/mutation.json"),
      min_score: z.number().min(0).max(100).default(90),
    })
    .prefault({}),
  pull_request: z
    .strictObject({
      title_pattern: pattern.optional(),
      body_pattern: pattern.optional(),
      visual_qa: z.array(insideRepo).default([]),
      gates: z.record(name, text).default({}),
    })
    .prefault({}),
});

const anyE2e = { command: text.default("npx --no playwright test"), service: name.optional(), image: text.optional() };

const e2e = z.discriminatedUnion(
  "runner",
  [
    z.strictObject({ runner: z.literal("project"), repo: name.optional(), ...anyE2e }),
    z.strictObject({ runner: z.literal("external"), path: text, ...anyE2e }),
  ],
  { error: 'use an object whose "runner" is project or external' },
);

const slackChannel = z.string().regex(/^[CDG][A-Z0-9]+$/, "use a channel's ID, such as C012AB3CD");

const slack = z.strictObject({
  bot_token: tokenSource.optional(),
  user_token: tokenSource.optional(),
  review_channel: slackChannel.optional(),
  answer_in: z.record(slackChannel, name).default({}),
});

export const overlaySchema = z.strictObject({
  $schema: z.string().optional(),
  name,
  repos: z.array(repo).min(1),
  identity: z.strictObject({ name: text, email: text }).optional(),
  branch: z
    .string()
    .regex(
      /^(?:[\w./-]|\$\{ticket\.(?:name|issue|slug)\})+$/,
      "use letters, digits, / . _ - and ${ticket.name}, ${ticket.issue} or ${ticket.slug}",
    )
    .default("t3/${ticket.issue}-${ticket.slug}"),
  private_terms: z.array(text).default([]),
  allowed_hosts: z.array(text).default([]),
  pass_env: z
    .array(
      variable.refine(
        (word) => !/^(TEATREE_|T3_|GH_|(GITHUB|GITLAB|GITEA|SLACK|NOTION)_\w*TOKEN|SSH_AUTH)/.test(word),
        "agents never get this",
      ),
    )
    .default([]),
  notion: z.strictObject({ token: tokenSource.optional(), ...notionKeys }).optional(),
  e2e: e2e.optional(),
  slack: slack.prefault({}),
  skills: z.array(text).default([]),
  jobs: z.lazy(overlayJobs).default({}),
  commands: z.record(name, z.strictObject({ summary: text, run: z.union([text, hook("command")]) })).default({}),
  health: z.record(text, z.union([text, hook("health")])).default({}),
  select_repos: hook("select_repos").optional(),
  provision: hook("provision").optional(),
  validate_pull_request: hook("validate_pull_request").optional(),
});

/** An overlay as its author writes it. */
export type OverlayDefinition = z.input<typeof overlaySchema>;

export type TokenSource = z.output<typeof tokenSource>;
export type RepoConfig = z.output<typeof repo>;
export type DatabaseConfig = z.output<typeof database>;

/** One client's repositories and rules. Paths are absolute, and repositories are in the order that they merge. */
export interface Overlay extends z.output<typeof overlaySchema> {
  /** Keys its settings and tickets: the name if it is registered, and otherwise the repository's path. */
  id: string;
  /** Where its own commands run, and its relative paths start. */
  dir: string;
}
