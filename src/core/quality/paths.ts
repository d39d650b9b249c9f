import { posix } from "node:path";
import { groupBy } from "../lists.js";

export const isSource = (path: string): boolean =>
  /\.([cm]?[jt]s|[jt]sx|py)$/.test(path) &&
  !/\.(d\.[cm]?ts|min\.js)$|_pb2\.py$|(^|\/)(node_modules|_?vendor|third_party|dist|migrations)\//.test(path);

export const isGenerated = (text: string): boolean =>
  /@generated\b|\bis auto-?generated\b|\bgenerated\b.*\bdo not edit\b/i.test(text.slice(0, 500));

const testName = /^test_|_test(?=\.py$)|\.(test|spec)(?=\.\w+$)/;
const testFolder = /^(tests?|specs?|__tests__)$/;
const hasTestName = (path: string) => testName.test(posix.basename(path)) || posix.basename(path) === "tests.py";
const foldersOf = (path: string) => path.split("/").slice(0, -1);

export const isTest = (path: string): boolean =>
  hasTestName(path) || foldersOf(path).some((name) => testFolder.test(name));

/** Python's runners collect only the files that are named as tests. */
export const holdsTests = (path: string): boolean => (path.endsWith(".py") ? hasTestName(path) : isTest(path));

const moduleOf = (path: string) => path.replace(/\.([cm]?[jt]s|[jt]sx|py)$/, "").replace(/\/(index|__init__)$/, "");

/** Finds the module that a test both imports and is named after. */
export function subjectFinder(
  files: readonly string[],
): (test: string, imports: readonly string[]) => string | undefined {
  const modules = files.filter((file) => isSource(file) && !isTest(file));
  const byName = groupBy(modules, (path) => posix.basename(moduleOf(path)));
  return (test, imports) => {
    const isImported = (path: string) =>
      imports
        .map(moduleOf)
        .some((name) =>
          name.startsWith(".")
            ? moduleOf(path) === posix.join(posix.dirname(test), name)
            : name.includes("/") && `/${moduleOf(path)}`.endsWith(`/${name.replace(/^[@~#]\//, "")}`),
        );
    const found = byName.get(moduleOf(posix.basename(test).replace(testName, "")))?.filter(isImported);
    return hasTestName(test) && found?.length === 1 ? found[0] : undefined;
  };
}

/** These sort tests by their kind, and say nothing of what is tested. */
const tier = /^(unit|integration|functional|e2e|acceptance|regression)$/;

/** Whether `whole` has all the names in this order, perhaps with others between them. */
function hasInOrder(whole: readonly string[], [first, ...rest]: readonly string[]): boolean {
  return first === undefined || (whole.includes(first) && hasInOrder(whole.slice(whole.indexOf(first) + 1), rest));
}

/** Where a test belongs, unless it is beside its subject, or its folders are the subject's with some left out. */
export function misplaced(test: string, subject: string): string | undefined {
  const folders = foldersOf(test);
  const root = folders.findIndex((name) => testFolder.test(name));
  const project = folders.slice(0, Math.max(root, 0));
  if (root < 0 || !subject.startsWith([...project, ""].join("/"))) return undefined;

  const start = folders.findLastIndex((name) => testFolder.test(name) || tier.test(name)) + 1;
  const actual = folders.slice(start).map((name) => name.replace(/^test_/, ""));
  // Neither a source folder nor Python's top package is repeated under the tests.
  const wanted = foldersOf(moduleOf(subject)).slice(project.length);
  const hasSourceFolder = /^(src|lib|source)$/.test(wanted[0] ?? "");
  wanted.splice(0, Number(hasSourceFolder) + Number(subject.endsWith(".py") && (hasSourceFolder || root === 0)));
  // In a repository of several projects, that package may be the one folder that is left.
  const spare = Number(subject.endsWith(".py") && !hasSourceFolder && root > 0);
  const isMirror = actual.length > 0 ? hasInOrder(moduleOf(subject).split("/"), actual) : wanted.length <= spare;
  return isMirror ? undefined : [...folders.slice(0, start), ...wanted, posix.basename(test)].join("/");
}
