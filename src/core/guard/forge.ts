import { join } from "node:path";
import { UNKNOWN } from "../shell/expand.js";
import { hasFlag, readOptions, valuesOf } from "../shell/options.js";
import { pathFrom } from "../shell/scope.js";
import type { Call } from "../shell/trace.js";
import { denial, type Offence } from "./denials.js";
import { type Inquiry, isProtected, type ManagedRepo } from "./inquiry.js";

/** The commands of each forge's client, by their first two words. */
const verbs = new Map<string, [RegExp, Offence][]>(
  Object.entries({
    gh: [
      [/^pr merge$/, "raw_merge"],
      [/^pr (create|new)$/, "raw_pull_request"],
      [/^(pr (comment|review)|issue comment)$/, "raw_post"],
      [/^(pr (checkout|co)$|co )/, "main_clone"],
    ],
    glab: [
      [/^mr (merge|accept)$/, "raw_merge"],
      [/^mr (create|new|for|new-for|create-for)$/, "raw_pull_request"],
      [/^(mr|issue) (note|comment)$/, "raw_post"],
      [/^mr checkout$/, "main_clone"],
    ],
    tea: [
      [/^(pulls?|pr) (merge|m)$/, "raw_merge"],
      [/^(pulls?|pr) (create|c)$/, "raw_pull_request"],
      [/^(comment|c) |^(pulls?|pr) (review|approve|lgtm|a|reject)$/, "raw_post"],
    ],
    hub: [
      [/^merge /, "raw_merge"],
      [/^pull-request /, "raw_pull_request"],
    ],
  } satisfies Record<string, [RegExp, Offence][]>),
);

const CLIENT_VALUES = `-RtbFBHdml --repo --hostname --login --title --body --body-file --description --subject --message`;

const TEXT_FLAGS = "-t -b -d -c --title --body --description --comment";

/** Commands that publish a text and that t3 has no counterpart of. */
const publishing = /^(issues?|pr|pulls?|mr) (create|new|edit|update|close|reopen)$/;

/** How the forges' APIs address a repository. An unknown part may hold several segments, or the API's root. */
const repositoryPaths = [
  /(^|\/)repos\/([^/]+\/[^/]+|[^/]*\0[^/]*)/,
  /(^\/?|\/api\/v4\/|\0\/)projects\/.+/,
  /(^\/?|\/api\/v3\/|api\.github\.com\/|\0\/)repositories\/[^/]+/,
];

const inRepository = ({ source }: RegExp) =>
  new RegExp(`(${repositoryPaths.map((start) => start.source).join("|")})/(${source})`);

/** The writes of the REST APIs of GitHub, GitLab and Gitea. A named `branch` counts only if it is protected. */
const endpoints: [methods: RegExp, path: RegExp, Offence][] = [
  [/PUT|POST|\0/, inRepository(/(pulls|merge_requests)\/[^/]+\/merge$|merges$|merge_trains\//), "raw_merge"],
  [/POST|\0/, inRepository(/(pulls|merge_requests)$/), "raw_pull_request"],
  [
    /PATCH|DELETE/,
    inRepository(/(git\/refs\/heads|(repository\/)?branches)\/(?<branch>.+?)(\/protection.*)?$/),
    "protected_branch",
  ],
];

/** These commit a file on the branch that a field names, or else on the default one. */
const fileEndpoints = inRepository(/contents\/|repository\/(files\/|commits$)/);

const mutations: [RegExp, Offence][] = [
  [
    /\b(mergePullRequest|enablePullRequestAutoMerge|enqueuePullRequest|mergeBranch|mergeRequestAccept)\s*\(/,
    "raw_merge",
  ],
  [/\b(createPullRequest|mergeRequestCreate)\s*\(/, "raw_pull_request"],
];

interface HttpClient {
  /** Flags that name the method, that carry a body, and that take any other value. */
  method: string;
  body: string;
  other: string;
}

const api: HttpClient = {
  method: "-X --method",
  body: "-f -F --field --raw-field --input",
  other: "-HqtpR --header --jq --template --preview --hostname --cache --repo",
};

const httpie: HttpClient = { method: "", body: "--raw", other: "-aAo --auth" };

const httpClients = new Map<string, HttpClient>(
  Object.entries({
    curl: {
      method: "-X --request",
      body: "-d -F -T --data --data-raw --data-binary --data-urlencode --json --form --upload-file",
      other: "-HuoAwmxeb --header --user --output --url --user-agent --write-out --max-time --retry",
    },
    wget: { method: "--method", body: "--post-data --post-file --body-data --body-file", other: "-O --header" },
    http: httpie,
    https: httpie,
    xh: httpie,
  }),
);

function judgeRequest(
  { around, problems }: Inquiry,
  call: Call,
  client: HttpClient,
  args: string[],
  repo: ManagedRepo,
) {
  const options = readOptions(args, `${client.method} ${client.body} ${client.other}`);
  const words = [...options.operands, ...valuesOf(options, "--url")];
  const items = client === httpie ? words.filter((word) => /^[\w.[\]-]+:?=(?!=)/.test(word)) : [];
  const fields = [...valuesOf(options, client.body), ...items];
  const named =
    valuesOf(options, client.method).at(-1) ?? words.find((word) => /^(GET|PUT|POST|PATCH|DELETE)$/i.test(word));
  const sends = fields.length > 0 && !hasFlag(options, "-G --get");
  const method = named?.toUpperCase() ?? (sends ? "POST" : "GET");

  function offenceAt(path: string): Offence | undefined {
    if (/(^|\/)graphql$/.test(path)) {
      const files = fields.map((field) => around.readFile(pathFrom(call.cwd, field.replace(/^(\w+=)?@/, ""))));
      const query = [...fields, ...files, call.stdin].join("\n");
      if (/\bmutation\b/.test(query)) return mutations.find(([pattern]) => pattern.test(query))?.[1];
    }
    // With its start unknown, a path may be any repository's.
    const whole = path.startsWith(UNKNOWN) ? `repos/${path}` : path;
    if (method !== "GET" && fileEndpoints.test(whole)) {
      const branch = /\bbranch"?[=:]\s*"?([^"&\s]+)/.exec([...fields, call.stdin].join(" "))?.[1];
      if (!branch || isProtected(repo, branch)) return "protected_branch";
    }
    for (const [methods, pattern, offence] of endpoints) {
      const match = methods.test(method) ? pattern.exec(whole) : null;
      if (match && (!match.groups?.branch || isProtected(repo, match.groups.branch))) return offence;
    }
    return undefined;
  }

  for (const path of words.map((word) => word.replace(/\/*([?#].*)?$/s, ""))) {
    const offence = offenceAt(path);
    if (offence) problems.push(denial(offence, call.program, method, path.replace(/^[^/]*@/, "")));
  }
}

/** All that a client's command would publish, as far as it can be told. */
function textOf({ around, text }: Inquiry, { args, cwd, stdin }: Call): string {
  const files = valuesOf(readOptions(args, CLIENT_VALUES), "-F --body-file").filter((file) => file !== "-");
  const contents = files.map((file) => around.readFile(pathFrom(cwd, file)) ?? "");
  const inline = valuesOf(readOptions(args, TEXT_FLAGS), TEXT_FLAGS);
  // A file that is named twice may be written by this same command.
  const isWrittenHere = files.some((file) => text.indexOf(file) !== text.lastIndexOf(file));
  return [...inline, ...contents, stdin, isWrittenHere ? text : ""].join("\n");
}

/** The repository that a call is about: the one that it runs in or names or, outside any, the one it started from. */
function repoOf({ around }: Inquiry, { cwd, args, variables }: Call): ManagedRepo | undefined {
  const here = around.checkoutAt(cwd);
  const text = [...args, variables.get("GH_REPO")].join(" ").toLowerCase().replaceAll("%2f", "/");
  const words = `/${text.replace(/\.git\b|[\s=:?]/g, "/")}/`;
  const named = around.repos.find(({ slugs }) => slugs.some((slug) => words.includes(`/${slug}/`)));
  return named ?? (here ?? around.checkoutAt(around.cwd))?.repo;
}

/** What the user's own alias for a client's command stands for. */
function aliasOf({ around }: Inquiry, program: string, name: string): string | undefined {
  const { XDG_CONFIG_HOME, HOME = "", GH_CONFIG_DIR, GLAB_CONFIG_DIR } = around.env;
  const config = XDG_CONFIG_HOME || join(HOME, ".config");
  const file =
    program === "gh"
      ? join(GH_CONFIG_DIR || join(config, "gh"), "config.yml")
      : join(GLAB_CONFIG_DIR || join(config, "glab-cli"), "aliases.yml");
  const line = around
    .readFile(file)
    ?.split("\n")
    .find((text) => text.trimStart().startsWith(`${name}: `));
  return line?.replace(/^[^:]*: */, "").replace(/^(['"])(.*)\1$/, "$2");
}

export function judgeForge(inquiry: Inquiry, call: Call): void {
  const { program, args } = call;
  const [table, client] = [verbs.get(program), httpClients.get(program)];
  const repo = (table ?? client) && repoOf(inquiry, call);
  if (!repo) return;
  if (client) return judgeRequest(inquiry, call, client, args, repo);

  const [noun = "", verb = "", ...rest] = readOptions(args, "-R --repo --hostname --login").operands;
  if (noun === "api") return judgeRequest(inquiry, call, api, args, repo);
  if (hasFlag(readOptions(args, CLIENT_VALUES), "-h --help --disable-auto --dry-run")) return;
  const offence = table?.find(([pattern]) => pattern.test(`${noun} ${verb}`))?.[1];
  if (offence === "main_clone" && inquiry.around.checkoutAt(call.cwd)?.top !== repo.path) return;
  if (offence === "raw_post" && rest[0] === "list") return;
  if (offence) return void inquiry.problems.push(denial(offence, program, noun, verb));
  if (publishing.test(`${noun} ${verb}`)) inquiry.texts.push({ cwd: repo.path, text: textOf(inquiry, call) });

  if (noun === "alias" && verb === "set") {
    const [name, expansion = ""] = rest;
    inquiry.aliases.set(`${program} ${name}`, hasFlag(readOptions(args), "-s --shell") ? `!${expansion}` : expansion);
  }
  const alias = inquiry.aliases.get(`${program} ${noun}`) ?? aliasOf(inquiry, program, noun);
  if (!alias || alias.split(" ")[0] === noun) return;
  const script = alias.startsWith("!") ? alias.slice(1) : `${program} ${alias} "$@"`;
  call.follow(script, args.slice(args.indexOf(noun) + 1));
}
