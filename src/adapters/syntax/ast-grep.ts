import { createRequire } from "node:module";
import type * as AstGrep from "@ast-grep/napi";
import type { SourceParser } from "../../core/ports/syntax.js";
import { readJavaScript } from "./javascript.js";
import { readPython } from "./python.js";

// Both are native, and so stay out of the bundle.
const { parse, registerDynamicLanguage }: typeof AstGrep = createRequire(import.meta.url)("@ast-grep/napi");
registerDynamicLanguage({ python: createRequire(import.meta.url)("@ast-grep/lang-python") });

/** JSX and an old-style cast both start with `<`, so TypeScript has a grammar for each. */
const grammarOf = (path: string) => (path.endsWith(".tsx") ? "Tsx" : path.endsWith("ts") ? "TypeScript" : "JavaScript");

export const parseSource: SourceParser = (text, path) =>
  path.endsWith(".py") ? readPython(parse("python", text).root()) : readJavaScript(parse(grammarOf(path), text).root());
