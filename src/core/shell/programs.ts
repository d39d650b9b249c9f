/**
 * How a program may be called if it is only to read. Flags are listed by what is allowed, since programs accept
 * abbreviations and gain new flags. None listed writes, starts a program, follows links in a walk or names a file.
 */
export interface Reader {
  /** Separated by spaces. `-abc` lists three letters, and a final `=` marks flags that always take a value. */
  flags: string;
  /** Which operands are paths, given the flags that were used. Undefined when the operands make it do more than read. */
  paths?(operands: string[], used: ReadonlySet<string>): string[] | undefined;
  /** It reads the contents of whole folders. */
  walks?: true;
}

const none = () => [];

const afterPattern: Reader["paths"] = (operands, used) =>
  ["-e", "--regexp", "--files"].some((flag) => used.has(flag)) ? operands : operands.slice(1);

const onlyListing: Reader["paths"] = (operands, used) =>
  operands.length === 0 || used.has("--list") || used.has("-l") ? [] : undefined;

const matching = `-C -ABem= --regexp= --max-count= --ignore-case --line-number --count --files-with-matches --word-regexp
  --fixed-strings --invert-match --only-matching --color --context --after-context --before-context`;

export const readers = new Map<string, Reader>(
  Object.entries({
    basename: { flags: "", paths: none },
    cat: { flags: "-AbensTtv" },
    cmp: { flags: "-ls" },
    cut: { flags: "-s -bcdf=" },
    dirname: { flags: "", paths: none },
    du: { flags: "-achkms -d= --max-depth=", walks: true },
    echo: { flags: "-en", paths: none },
    grep: {
      flags: `-abcEFHhIiLlnoPqrsvwx ${matching} --recursive --include= --exclude= --exclude-dir=`,
      paths: afterPattern,
      walks: true,
    },
    head: { flags: "-qv -cn= --lines= --bytes=" },
    ls: { flags: "-AadFhilpRrSst --color", walks: true },
    nl: { flags: "-bw=" },
    pwd: { flags: "-P" },
    rg: {
      flags: `-cFHIilNnoPqSsUuvwx -gtT= ${matching} --glob= --type= --files --hidden --no-heading --no-ignore`,
      paths: afterPattern,
      walks: true,
    },
    // Its scripts can write and execute, so only printing a range of lines is accepted.
    sed: {
      flags: "-n",
      paths: ([script = "", ...files]) => (/^(\d+|\$)(,(\d+|\$))?p$/.test(script) ? files : undefined),
    },
    sort: { flags: "-bfhnrsuV -kt=" },
    stat: { flags: "-c=" },
    tail: { flags: "-qv -cn= --lines= --bytes=" },
    tr: { flags: "-cds", paths: none },
    true: { flags: "" },
    // Whatever follows a first operand may be taken for a file to write, so it only filters.
    uniq: { flags: "-cdiu", paths: (operands) => (operands.length === 0 ? [] : undefined) },
    wc: { flags: "-clLmw" },
  } satisfies Record<string, Reader>),
);

const changes = `-bMpRsUuwz -GS= --stat --shortstat --numstat --summary --name-only --name-status --patch --no-patch
  --unified --word-diff --diff-filter= --color --no-color --no-ext-diff --check`;

const history = `${changes} -i -Ln= --oneline --graph --decorate --all --format --pretty --date= --abbrev-commit --follow
  --reverse --merges --no-merges --first-parent --max-count= --skip= --since= --until= --author= --grep=`;

/** Revisions count as paths too: they look like harmless ones, and git takes either in the same place. */
export const gitReaders = new Map<string, Reader>(
  Object.entries({
    blame: { flags: "-elsw -L= --porcelain --line-porcelain --date=" },
    branch: { flags: "-alrv --all --list --remotes --show-current --merged --no-merged --sort=", paths: onlyListing },
    "cat-file": { flags: "-epst" },
    describe: { flags: "--tags --always --long --abbrev" },
    diff: { flags: `${changes} --cached --staged --merge-base --exit-code --quiet`, walks: true },
    grep: { flags: `-cEFHhIiLlnoPvw ${matching} --cached`, paths: afterPattern, walks: true },
    log: { flags: history },
    "ls-files": { flags: "-cdmosz --cached --modified --others --deleted --exclude-standard" },
    "ls-tree": { flags: "-dlrt --name-only" },
    "merge-base": { flags: "--is-ancestor" },
    "rev-list": { flags: `${history} --count --left-right` },
    "rev-parse": { flags: "--abbrev-ref --short --show-toplevel --verify --is-inside-work-tree" },
    shortlog: { flags: "-ens --all --since= --no-merges" },
    show: { flags: history },
    status: { flags: "-bs --short --branch --porcelain --untracked-files --ignored" },
    tag: { flags: "-ln --list --sort=", paths: onlyListing },
  } satisfies Record<string, Reader>),
);

/** `find` has a grammar of its own. These are the words allowed after its paths, and how many values each takes. */
export const findWords = new Map([
  ..."( ) ! -not -a -and -o -or -empty -print -print0 -prune -ls".split(" ").map((word) => [word, 0] as const),
  ..."-name -iname -path -ipath -regex -type -size -mtime -mmin -perm -maxdepth -mindepth -printf"
    .split(" ")
    .map((word) => [word, 1] as const),
]);
