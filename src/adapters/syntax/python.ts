import type { SgNode } from "@ast-grep/napi";
import type { Source, TestCase } from "../../core/ports/syntax.js";
import { countCodeLines, kindOf, lineOf, mayCheck, partsOf, shapeOf, textOf, within } from "./tree.js";

const calleesIn = (node: SgNode) => within(node, "call").map((call) => textOf(call, "function"));
const namesIn = (node: SgNode) => within(node, "identifier").map((name) => name.text());
const isBroad = (node: SgNode) => namesIn(node).some((name) => /^(Base)?Exception$/.test(name));
const undecorated = (node: SgNode) => node.field("definition") ?? node;

/** A call by such a name reports the error, even without being handed it. */
const reporting = /exc|error|warn|log|fail|fatal|critical|report|abort/i;

function swallows(clause: SgNode): boolean {
  const parts = partsOf(clause);
  const [caught, body] = [parts.length > 1 ? parts[0] : undefined, parts.at(-1)];
  if (!body || (caught && !isBroad(caught))) return false;
  const alias = /\sas\s+(\w+)$/.exec(caught?.text() ?? "")?.[1];
  const isHandled = within(body, "raise_statement").length > 0 || namesIn(body).includes(alias ?? "");
  return !isHandled && !calleesIn(body).some((callee) => reporting.test(callee));
}

/** In a function's or the module's own statements, and not after a way out. */
function isAlwaysReached(call: SgNode): boolean {
  const statement = call.parent();
  const block = statement?.parent();
  const isOutermost = kindOf(block) === "module" || /^(test|setUp)/.test(textOf(block?.parent(), "name"));
  return isOutermost && !statement?.prevAll().some((earlier) => within(earlier, "return_statement").length > 0);
}

function testsIn(block: SgNode | null, helpers: ReadonlySet<string>): TestCase[] {
  return partsOf(block).flatMap((statement) => {
    const definition = undecorated(statement);
    const [name, body] = [textOf(definition, "name"), definition.field("body")];
    if (kindOf(definition) === "class_definition") return testsIn(body, helpers);
    const decorators = partsOf(statement)
      .flatMap((part) => (kindOf(part) === "decorator" ? part.text() : []))
      .join();
    if (kindOf(definition) !== "function_definition" || !name.startsWith("test") || !body || /fixture/.test(decorators))
      return [];
    const suite = block?.range().start.index;
    return {
      line: lineOf(definition),
      name: `${suite} ${name}`,
      checksSomething:
        within(body, "assert_statement", "raise_statement").length > 0 ||
        [
          ...calleesIn(body),
          ...within(body, "assignment").map((alias) => textOf(alias.field("right"), "attribute")),
        ].some((name) => mayCheck(name, helpers)) ||
        /compare|xfail|expectedFailure/.test(decorators),
      shape: /parametrize/.test(decorators)
        ? undefined
        : `${suite} ${decorators} ${shapeOf(body, "string", "integer", "float")}`,
    };
  });
}

export function readPython(root: SgNode): Source {
  const docstrings = () =>
    within(root, "expression_statement").filter((statement) => partsOf(statement).map(kindOf).join() === "string");
  return {
    codeLines: () => countCodeLines(root, [...within(root, "comment"), ...docstrings()]),

    publicDefinitions: () =>
      new Set(
        partsOf(root)
          .map((statement) => textOf(undecorated(statement), "body") && textOf(undecorated(statement), "name"))
          .filter((name) => /^[^_]/.test(name)),
      ).size,

    swallowedErrors: () =>
      [
        ...within(root, "except_clause").filter(swallows),
        ...within(root, "call").filter(
          (call) => /^(contextlib\.)?suppress$/.test(textOf(call, "function")) && isBroad(call),
        ),
      ].map(lineOf),

    skips: () =>
      [
        ...within(root, "decorator", "assignment").filter((node) =>
          /^(@|pytestmark\s*=[\s[]*)((pytest\.)?mark\.|unittest\.)?(skip\b|skip[iI]f\(\s*(True|1)\s*[,)]|skipUnless\(\s*(False|0)\s*[,)])/.test(
            node.text(),
          ),
        ),
        ...within(root, "call").filter(
          (call) => /^(pytest\.skip|self\.skipTest)$/.test(textOf(call, "function")) && isAlwaysReached(call),
        ),
      ].map((node) => ({ line: lineOf(node), kind: "skip" })),

    tests: () => testsIn(root, new Set(within(root, "function_definition").map((helper) => textOf(helper, "name")))),

    imports: () =>
      within(root, "import_statement", "import_from_statement")
        .flatMap((statement) => {
          const from = textOf(statement, "module_name");
          const names = statement.fieldChildren("name").map((name) => textOf(name, "name") || name.text());
          return from ? [from, ...names.map((name) => `${from}.${name}`)] : names;
        })
        .map((module) => module.replaceAll(".", "/")),
  };
}
