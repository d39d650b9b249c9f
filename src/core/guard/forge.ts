import { join } from "node:path";
import { UNKNOWN } from "../shell/expand.js";
import { hasFlag, readOptions, valuesOf } from "../shell/options.js";
import { type Call, pathFrom } from "../shell/trace.js";
import { denial, type Offence } from "./denials.js";
import { type Inquiry, isProtected, type ManagedRepo } from "./inquiry.js";

/** The commands of each forge's client, by their first two words. */
const verbs = new Map<string, [RegExp, Offence][]>(
  Object.entries({
    gh: [
      [/^pr merge$/, "raw_merge"],
      [/^pr (create|new)$/, "raw_pull_request"],
      [/^(pr (checkout|co)$|co )/, "main_clone"],
    ],
    glab: [
      [/^mr (merge|accept)$/, "raw_merge"],
      [/^mr (create|new|for|new-for|create-for)$/, "raw_pull_request"],
      [/^mr checkout$/, "main_clone"],
    ],
    tea: [
      [/^(pulls?|pr) (merge|m)$/, "raw_merge"],
      [/^(pulls?|pr) (create|c)$/, "raw_pull_request"],
    ],
    hub: [
      [/^merge /, "raw_merge"],
      [/^pull-request /, "raw_pull_request"],
    ],
  } satisfies Record<string, [RegExp, Offence][]>),
);

const CLIENT_VALUES = `-RtbFBHdml --repo --hostname --login --title --body --body-file --description --subject --message`;

/** The writes of the REST APIs of GitHub, GitLab and Gitea. A named `branch` counts only if it is protected. */
const endpoints: [methods: RegExp, path: RegExp, Offence][] = [
  [/PUT|POST|\0/, /\/(pulls|merge_requests)\/[^/]+\/merge$|(^|\/)repos\/.+\/merges$|\/merge_trains\//, "raw_merge"],
  [/POST|\0/, /(^|\/)(repos|repositories|projects)\/.+\/(pulls|merge_requests)$/, "raw_pull_request"],
  [/PATCH|DELETE/, /\/(git\/refs\/heads|branches)\/(?<branch>.+?)(\/protection.*)?$/, "protected_branch"],
];

/** These commit a file on the branch that a field names, or else on the default one. */
const fileEndpoints = /(^|\/)repos\/.+\/contents\/|\/repository\/(files\/|commits$)/;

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

function judgeRequest({ around }: Inquiry, call: Call, client: HttpClient, args: string[], repo: ManagedRepo) {
  const options = readOptions(args, `${client.method} ${client.body} ${client.other}`);
  const words = [...options.operands, ...valuesOf(options, "--url")];
  const items = client === httpie ? words.filter((word) => /^[\w.[\]-]+:?=(?!=)/.test(word)) : [];
  const fields = [...valuesOf(options, client.body), ...items];
  const named =
    valuesOf(options, client.method).at(-1) ?? words.find((word) => /^(GET|PUT|POST|PATCH|DELETE)$/i.test(word));
  const sends = fields.length > 0 && !hasFlag(options, "-G --get");
  const method = named?.toUpperCase() ?? (sends ? "POST" : "GET");

  for (const path of words.map((word) => word.replace(/\/*([?#].*)?$/s, ""))) {
    if (/(^|\/)graphql$/.test(path)) {
      const files = fields.map((field) => around.readFile(pathFrom(call.cwd, field.replace(/^(\w+=)?@/, ""))));
      const query = [...fields, ...files, call.stdin].join("\n");
      if (/\bmutation\b/.test(query)) return mutations.find(([pattern]) => pattern.test(query))?.[1];
    }
    if (method !== "GET" && fileEndpoints.test(path)) {
      const branch = /\bbranch"?[=:]\s*"?([^"&\s]+)/.exec([...fields, call.stdin].join(" "))?.[1];
      if (!branch || isProtected(repo, branch)) return "protected_branch";
    }
    // With its start unknown, a path may be any repository's.
    const whole = path.replace(UNKNOWN, (mark, at: number) => (at === 0 ? `repos/${mark}` : mark));
    for (const [methods, pattern, offence] of endpoints) {
      const match = methods.test(method) ? pattern.exec(whole) : null;
      if (match && (!match.groups?.branch || isProtected(repo, match.groups.branch))) return offence;
    }
  }
  return undefined;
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
  const stop = (offence: Offence | undefined) => {
    if (offence) inquiry.problems.push(denial(offence, program, ...args));
  };
  if (client) return stop(judgeRequest(inquiry, call, client, args, repo));

  const [noun = "", verb = "", ...rest] = readOptions(args, "-R --repo --hostname --login").operands;
  if (noun === "api") return stop(judgeRequest(inquiry, call, api, args, repo));
  if (hasFlag(readOptions(args, CLIENT_VALUES), "-h --help --disable-auto --dry-run")) return;
  const offence = table?.find(([pattern]) => pattern.test(`${noun} ${verb}`))?.[1];
  if (offence)
    return stop(
      offence !== "main_clone" || inquiry.around.checkoutAt(call.cwd)?.top === repo.path ? offence : undefined,
    );

  if (noun === "alias" && verb === "set") inquiry.aliases.set(`${program} ${rest[0]}`, rest[1] ?? "");
  const alias = inquiry.aliases.get(`${program} ${noun}`) ?? aliasOf(inquiry, program, noun);
  if (!alias || alias.startsWith(noun)) return;
  const script = alias.startsWith("!") ? alias.slice(1) : `${program} ${alias} "$@"`;
  call.follow(script, args.slice(args.indexOf(noun) + 1));
}
