/** A program whose operands are another command. */
export interface Wrapper {
  /** Its own flags that take a value, as `readOptions` takes them. */
  valued?: string;
  /** How many operands come before the command. */
  skip?: number;
  /** It starts a command only after one of these verbs. */
  verbs?: readonly string[];
  /** Flags with which it starts nothing. */
  idle?: string;
  /** Flags that name the folder to start in. */
  chdir?: string;
  /** Flags whose value is a script for a shell. */
  script?: string;
  /** It joins its operands and gives them to a shell. */
  joins?: true;
}

const packageRunner: Wrapper = {
  valued: "-pcCF --package --call --dir --filter --prefix",
  chdir: "-C --dir",
  script: "-c --call",
};
const runs: Wrapper = { verbs: ["run"], valued: "-np --with --project --python --name" };

export const wrappers = new Map<string, Wrapper>(
  Object.entries({
    builtin: {},
    bundle: { verbs: ["exec"] },
    bunx: packageRunner,
    busybox: {},
    caffeinate: { valued: "-tw" },
    chronic: {},
    command: { idle: "-v -V" },
    conda: runs,
    direnv: { verbs: ["exec"], skip: 1 },
    doas: { valued: "-uC" },
    dotenv: { valued: "-evc" },
    env: { valued: "-uCS --unset --chdir --split-string", chdir: "-C --chdir", script: "-S --split-string" },
    exec: { valued: "-a" },
    flock: { valued: "-wEc --timeout --command", skip: 1, script: "-c --command" },
    gtimeout: { valued: "-ks --kill-after --signal", skip: 1 },
    ionice: { valued: "-cn" },
    mise: { verbs: ["exec", "x"] },
    nice: { valued: "-n --adjustment" },
    noglob: {},
    nohup: {},
    npm: { ...packageRunner, verbs: ["exec", "x"] },
    npx: packageRunner,
    op: runs,
    pipenv: runs,
    pnpm: { ...packageRunner, verbs: ["exec", "dlx"] },
    poetry: runs,
    script: { valued: "-c --command", script: "-c --command", skip: 1 },
    setsid: {},
    stdbuf: { valued: "-ioe" },
    su: { valued: "-cs --command", script: "-c --command", skip: 1 },
    sudo: { valued: "-ugCDhpRT --user --group --chdir", chdir: "-D --chdir" },
    time: { valued: "-fo --format --output" },
    timeout: { valued: "-ks --kill-after --signal", skip: 1 },
    unbuffer: {},
    uv: runs,
    watch: { valued: "-n --interval", joins: true },
    yarn: { ...packageRunner, verbs: ["exec", "dlx"] },
  } satisfies Record<string, Wrapper>),
);

export const shells = new Set(["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"]);
