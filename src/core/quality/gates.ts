import { groupBy } from "../lists.js";
import type { Source } from "../ports/syntax.js";
import { holdsTests, isTest, misplaced } from "./paths.js";

export interface Limits {
  max_lines: number;
  max_public: number;
  max_similar: number;
}

export interface Inspected {
  path: string;
  source: Source;
  /** The same file at the commit that it may not get worse than. */
  earlier(this: void): Promise<Source | undefined>;
  subject(this: void): Promise<string | undefined>;
}

type Objection = [line: number, message: string];

export interface FileGate {
  about: string;
  next: string;
  reads(path: string): boolean;
  inspect(file: Inspected, limits: Limits): Objection[] | Promise<Objection[]>;
}

function groups<T>(items: readonly T[], keyOf: (item: T) => string | undefined): [T, ...T[]][] {
  const found = groupBy(items, keyOf);
  found.delete(undefined);
  return [...found.values()];
}

export const fileGates = {
  "module-health": {
    about: "A module has few enough lines of code and public definitions",
    next: "Split the module by concept. With --base REF, one that was over already may stay so, but not grow.",
    reads: (path) => !isTest(path),
    async inspect({ source, earlier }, limits) {
      const measures = [
        ["codeLines", limits.max_lines, "lines of code"],
        ["publicDefinitions", limits.max_public, "public functions and classes"],
      ] as const;
      const objections: Objection[] = [];
      for (const [measure, limit, unit] of measures) {
        const size = source[measure]();
        if (size > limit && size > ((await earlier())?.[measure]() ?? 0))
          objections.push([1, `${size} ${unit}, over the limit of ${limit}`]);
      }
      return objections;
    },
  },

  "no-silent-skip": {
    about: "No test is turned off unconditionally",
    next: "Mend the test, delete it, or skip it on the condition that it really depends on.",
    reads: isTest,
    inspect: ({ source }) =>
      source
        .skips()
        .map(({ line, kind }) => [line, kind === "only" ? "turns off every other test" : "is always skipped"]),
  },

  "broad-except": {
    about: "No handler catches every error and drops it",
    next: "Catch only what you expect, or report the error, or pass it on.",
    reads: (path) => !isTest(path),
    inspect: ({ source }) => source.swallowedErrors().map((line) => [line, "catches every error and drops it"]),
  },

  "test-shape": {
    about: "Tests check something, have names of their own, and are not copies of one another",
    next: "Give each test an assertion and its own name, and turn copies into one test with a table of cases.",
    reads: holdsTests,
    inspect({ source }, { max_similar }) {
      const tests = source.tests();
      return [
        ...tests.filter((test) => !test.checksSomething).map(({ line }): Objection => [line, "checks nothing"]),
        ...groups(tests, ({ name }) => name).flatMap(([first, ...others]) =>
          others.map(({ line }): Objection => [line, `has the name of the test at line ${first.line}`]),
        ),
        ...groups(tests, ({ shape }) => shape)
          .filter((copies) => copies.length > max_similar)
          .map((copies): Objection => [
            copies[0].line,
            `is one of ${copies.length} tests that differ only in their values`,
          ]),
      ];
    },
  },

  "test-path-mirror": {
    about: "A test's path mirrors that of the module that it is named after",
    next: "Move the test with git mv.",
    reads: isTest,
    async inspect({ path, subject }) {
      const module = await subject();
      const home = module && misplaced(path, module);
      return home ? [[1, `tests ${module}, and so belongs at ${home}`]] : [];
    },
  },
} satisfies Record<string, FileGate>;

export const MAIN_CLONE_GATE = "refuse-main-clone-commit";

export const qualityGates = [
  ...Object.entries(fileGates).map(([name, { about }]) => ({ name, about })),
  { name: MAIN_CLONE_GATE, about: "Commits are made in a linked worktree, never in the main clone" },
];

/** A comment on the line or the one before lets a finding stand, if it gives a reason or is Ruff's own waiver. */
export function isWaived(gate: string, lines: readonly string[], line: number): boolean {
  const waiver = new RegExp(`t3-allow ${gate}: *\\w`);
  const [before = "", own = ""] = [lines[line - 2], lines[line - 1]];
  if (gate === "broad-except" && /# *noqa:.*\b(BLE001|E722)|pylint: *disable=.*(broad|bare)-except/.test(own))
    return true;
  return waiver.test(own) || (/^\s*(#|\/[/*])/.test(before) && waiver.test(before));
}
