import type { SgNode } from "@ast-grep/napi";

export const lineOf = (node: SgNode): number => node.range().start.line + 1;

export const kindOf = (node: SgNode | null | undefined): string => String(node?.kind());

/** The node itself too, if it is of one of the kinds. */
export const within = (node: SgNode, ...kinds: string[]): SgNode[] =>
  node.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } });

export const partsOf = (node: SgNode | null | undefined): SgNode[] =>
  node?.children().filter((child) => child.isNamed() && kindOf(child) !== "comment") ?? [];

export const textOf = (node: SgNode | null | undefined, field: string): string => node?.field(field)?.text() ?? "";

/** A node's text with some of its parts replaced. Of parts that overlap, the first is. */
function rewrite(node: SgNode, parts: readonly SgNode[], replacement: (part: SgNode) => string): string {
  return node.commitEdits(parts.map((part) => part.replace(replacement(part))));
}

export const countCodeLines = (root: SgNode, prose: readonly SgNode[]): number =>
  rewrite(root, prose, (part) => part.text().replace(/[^\n]+/g, ""))
    .split("\n")
    .filter((line) => line.trim()).length;

export const shapeOf = (body: SgNode, ...literals: string[]): string =>
  rewrite(body, within(body, "comment", ...literals), (part) => (kindOf(part) === "comment" ? "" : "_")).replace(
    /\s+/g,
    "",
  );

const checking =
  /assert|expect|should|must|verif|validate|check|ensure|raises|warns|throws|rejects|fail|compare|snapshot|test/i;

/** Whatever a test imports from such a module may do its checking. */
export const isHelperModule = (name: string): boolean => /assert|chai|expect|helper|support|common|test/i.test(name);

/** Whether a call may be an assertion: by its name, or because it is one of the file's own helpers. */
export const mayCheck = (callee: string, helpers: ReadonlySet<string>): boolean =>
  checking.test(callee) || helpers.has(callee.replace(/^(self|cls|this)\./, ""));
