import type { SgNode } from "@ast-grep/napi";
import type { Source, TestCase } from "../../core/ports/syntax.js";
import { countCodeLines, isHelperModule, kindOf, lineOf, mayCheck, partsOf, shapeOf, textOf, within } from "./tree.js";

const isFunction = (node: SgNode | null | undefined) => /function|method_definition/.test(kindOf(node));
const isText = (node: SgNode | undefined) => /^(template_)?string$/.test(kindOf(node));
const argumentsOf = (call: SgNode) => partsOf(call.field("arguments"));

/** `test.skip.each([…])` gives test.skip.each, whatever its arguments are. */
function calleeOf(node: SgNode | null): string {
  if (kindOf(node) === "call_expression") return calleeOf(node?.field("function") ?? null);
  if (kindOf(node) === "member_expression")
    return `${calleeOf(node?.field("object") ?? null)}.${textOf(node, "property")}`;
  return /^(identifier|this|import)$/.test(kindOf(node)) ? (node?.text() ?? "") : "";
}

/** A comment in it gives the reason, and so makes it not empty. */
const isEmptyBlock = (node: SgNode | null | undefined) => /^\{[\s;]*\}$/.test(node?.text() ?? "");

const framework = /^[xf]?(it|test|specify|describe|suite|context)(\.|$)/;

function skipIn(call: SgNode): "skip" | "only" | undefined {
  const [callee, args] = [calleeOf(call), argumentsOf(call)];
  const [first] = args;
  if (/^(this|t|ctx|context|test)\.skip$/.test(callee) && args.length <= 1 && (!first || isText(first))) {
    const isAlwaysReached =
      kindOf(call.parent()) === "expression_statement" && isFunction(call.parent()?.parent()?.parent());
    const isGuarded = call
      .parent()
      ?.prevAll()
      .some((earlier) => within(earlier, "return_statement").length > 0);
    const isInTest = call
      .ancestors()
      .some((outer) => kindOf(outer) === "call_expression" && framework.test(calleeOf(outer)));
    return isAlwaysReached && isInTest && !isGuarded ? "skip" : undefined;
  }
  if (!framework.test(callee)) return undefined;
  if (/^[\w.]+\.(skipIf\(true|runIf\(false|skip\(true)\b/.test(call.text())) return "skip";
  // Playwright's `test.skip(condition, reason)` has no body.
  if (!args.slice(1).some(isFunction)) return undefined;
  const options = args
    .filter((arg) => kindOf(arg) === "object")
    .flatMap(partsOf)
    .map((option) => option.text());
  if (/^f|\.only\b/.test(callee) || options.some((option) => /^only:\s*true$/.test(option))) return "only";
  return /^x|\.(skip|fixme)\b/.test(callee) || options.some((option) => /^skip:\s*(true$|["'`])/.test(option))
    ? "skip"
    : undefined;
}

function testIn(call: SgNode, helpers: ReadonlySet<string>): TestCase | [] {
  const [callee, [title, ...rest]] = [calleeOf(call), argumentsOf(call)];
  const run = rest.find(isFunction);
  const body = run?.field("body");
  if (!/^(it|test|specify)(\.(only|concurrent|serial|each|for|skipIf|runIf))*$/.test(callee) || !title || !body)
    return [];
  const around = call.ancestors().filter((outer) => /call_expression|for_|if_|function_decl/.test(kindOf(outer)));
  const isTable = /\.(each|for)/.test(callee) || !isText(title) || title.text().includes("${");
  // With tap, AVA or a `done` callback, it is the test's parameter, or a function taken from it, that checks.
  const parameters = textOf(run, "parameters") || textOf(run, "parameter");
  const uses = (name: string) =>
    name === /^\(?(\w+)/.exec(parameters)?.[1] || helpers.has(name) || /^(assert|expect)$/.test(name);
  const checks = (name: string) =>
    mayCheck(name, helpers) ||
    parameters.split(/\W+/).filter(Boolean).includes(name) ||
    /^cy\.|\b(get|find)(All)?By/.test(name);
  const suite = around.map((outer) => outer.range().start.index).join();
  return {
    line: lineOf(call),
    name: `${suite} ${isTable ? lineOf(call) : ""} ${title.text()}`,
    checksSomething:
      within(body, "call_expression").map(calleeOf).some(checks) ||
      within(body, "identifier").some((name) => uses(name.text())) ||
      within(body, "throw_statement").length > 0 ||
      /\.should\b|@ts-expect-error|\bsatisfies\b/.test(body.text()),
    shape: isTable ? undefined : `${suite} ${shapeOf(body, "string", "number")}`,
  };
}

export function readJavaScript(root: SgNode): Source {
  const calls = () => within(root, "call_expression");
  const definitionsIn = (node: SgNode) =>
    within(node, "function_declaration", "variable_declarator").filter((found) =>
      isFunction(found.field("value") ?? found),
    );
  return {
    codeLines: () => countCodeLines(root, within(root, "comment")),

    publicDefinitions: () =>
      partsOf(root)
        .flatMap((statement) => (kindOf(statement) === "export_statement" && statement.field("declaration")) || [])
        .flatMap((found) =>
          /lexical|variable/.test(kindOf(found)) ? partsOf(found).map((part) => part.field("value")) : found,
        )
        .filter((found) => /function_declaration|function_expression|arrow_function|class/.test(kindOf(found))).length,

    swallowedErrors: () => [
      ...within(root, "catch_clause")
        .filter((clause) => isEmptyBlock(clause.field("body")))
        .map(lineOf),
      ...calls()
        .filter((call) => textOf(call.field("function"), "property") === "catch")
        .flatMap(argumentsOf)
        .filter((handler) => isEmptyBlock(handler.field("body")))
        .map(lineOf),
    ],

    skips: () =>
      calls().flatMap((call) => {
        const kind = skipIn(call);
        return kind ? { line: lineOf(call), kind } : [];
      }),

    tests() {
      const imported = within(root, "import_statement", "variable_declarator")
        .filter((node) =>
          isHelperModule(textOf(node, "source") || (/^require\(.*/.exec(textOf(node, "value"))?.[0] ?? "")),
        )
        .flatMap((node) => within(node, "identifier", "shorthand_property_identifier_pattern"));
      const helpers = new Set([
        ...definitionsIn(root).map((helper) => textOf(helper, "name")),
        ...imported.map((name) => name.text()),
      ]);
      return calls().flatMap((call) => testIn(call, helpers));
    },

    imports: () =>
      [
        ...within(root, "import_statement").map((statement) => textOf(statement, "source")),
        ...calls().flatMap((call) => (/^(require|import)$/.test(calleeOf(call)) && argumentsOf(call)[0]?.text()) || []),
      ].map((quoted) => quoted.slice(1, -1)),
  };
}
