export const PLAIN_TEXT = "plain text";

/** Notion refuses a code block in any other. A dash stands for a space, as it must after a Markdown fence. */
export const languages =
  `abap abc agda arduino ascii-art assembly bash basic bnf c c# c++ clojure coffeescript coq css dart
dhall diff docker ebnf elixir elm erlang f# flow fortran gherkin glsl go graphql groovy haskell hcl html idris java
javascript json julia kotlin latex less lisp livescript llvm-ir lua makefile markdown markup matlab mathematica mermaid
nix notion-formula objective-c ocaml pascal perl php powershell prolog protobuf purescript python r racket reason ruby
rust sass scala scheme scss shell smalltalk solidity sql swift toml typescript vb.net verilog vhdl visual-basic
webassembly xml yaml`.split(/\s/);

// prettier-ignore
const aliases = new Map(Object.entries({
  js: "javascript", jsx: "javascript", ts: "typescript", tsx: "typescript", py: "python", rb: "ruby", rs: "rust",
  sh: "shell", zsh: "shell", console: "shell", yml: "yaml", md: "markdown", cpp: "c++", csharp: "c#", jsonc: "json",
  dockerfile: "docker", golang: "go",
}));

/** Notion's name for the language after a Markdown fence. */
export function languageOf(fence: string): string {
  const [typed = ""] = fence.trim().toLowerCase().split(/\s/);
  const name = aliases.get(typed) ?? typed;
  if (!languages.includes(name)) return PLAIN_TEXT;
  return name === "objective-c" ? name : name.replace("-", " ");
}
