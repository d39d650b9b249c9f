export interface TestCase {
  line: number;
  /** With the names of the suites or the class around it. */
  name: string;
  checksSomething: boolean;
  /** Equal for tests of one suite that differ only in their literals. Undefined for one that has a table of cases. */
  shape: string | undefined;
}

/** What the quality gates need to know of a source file. Lines are counted from 1, and each part is read on demand. */
export interface Source {
  /** Lines that are neither blank, comments nor docstrings. */
  codeLines(): number;
  /** Functions and classes that other modules can import. */
  publicDefinitions(): number;
  /** Handlers that catch everything and neither pass the error on nor report it. */
  swallowedErrors(): number[];
  /** Where tests are turned off whatever the circumstances. `only` turns off all the others. */
  skips(): { line: number; kind: "skip" | "only" }[];
  tests(): TestCase[];
  /** As they are written, with a Python module's dots as slashes. */
  imports(): string[];
}

/** `path` tells the language. */
export type SourceParser = (text: string, path: string) => Source;
