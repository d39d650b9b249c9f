import { execFileSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { replaceOnce } from "../../src/agent/tools/splice.js";
import { undoEdits } from "../../src/agent/undo.js";
import { writeFiles } from "../support/scratch.js";
import { createPlace } from "./setup.js";

const numbered = (length) => Array.from({ length }, (_, index) => `line ${index + 1}\n`).join("");

describe("reading", () => {
  test("a long file comes in pages that say how to go on", async () => {
    const { use } = createPlace({ "long.txt": numbered(2500), "empty.txt": "" });
    expect(await use("read_file", { path: "long.txt", end_line: null })).toMatch(
      /line 2000\n\[500 more. Continue with start_line 2001.]$/,
    );
    expect(await use("read_file", { path: "long.txt", start_line: 2001, end_line: 2002 })).toBe("line 2001\nline 2002");
    expect((await use("read_file_hashed", { path: "long.txt" })).length).toBeLessThan(25_000);
    expect(await use("read_file", { path: "empty.txt" })).toBe("[The file is empty.]");
  });

  test.each([
    [{ path: "gone" }, "There is no file at gone."],
    [{ path: "." }, "is a folder"],
    [{ path: "pipe" }, "not a regular file"],
    [{ path: "image" }, "not UTF-8 text"],
    [{ path: "loop" }, "loop of links"],
    [{ path: "a", start_line: 9 }, "has only 1 line"],
    [{ file: "a" }, "The arguments are wrong"],
  ])("%j is explained", async (input, message) => {
    const { use, root } = createPlace({ a: "a\n", image: "PNG\0" });
    execFileSync("mkfifo", [join(root, "pipe")]);
    symlinkSync("loop", join(root, "loop"));
    await expect(use("read_file", input)).rejects.toThrow(message);
  });
});

describe("confinement", () => {
  function linked() {
    const place = createPlace({ a: "a\n", "private/key": "top secret\n" });
    const links = { out: "../secret.txt", up: "../home", dangling: "../new.txt", in: "private/key", meta: ".git" };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(place.root, name));
    return place;
  }

  test.each([
    "../secret.txt",
    "out",
    "up/../secret.txt",
    "gone/../out",
    "dangling",
    "up/new/file",
    "private/key",
    "in",
  ])("%s can be neither read nor written", async (path) => {
    const { describe: describeCall, use, scratch } = linked();
    const before = readdirSync(scratch.dir);
    for (const [name, input] of [
      ["read_file", { path }],
      ["write_file", { path, content: "x" }],
      ["apply_patch", { path, old: "top", new: "x" }],
    ]) {
      const description = await describeCall(name, input);
      expect(description).toMatchObject({ outside: true, preview: expect.not.stringContaining("top secret") });
      await expect(use(name, input)).rejects.toThrow("outside the workspace");
    }
    expect([readdirSync(scratch.dir), readFileSync(join(scratch.dir, "secret.txt"), "utf8")]).toEqual([
      before,
      "top secret\n",
    ]);
  });

  test("search and listing leave out what is hidden or linked outward", async () => {
    const { use } = linked();
    expect(await use("search_text", { pattern: "secret" })).toBe("[Nothing found.]");
    expect(await use("list_files", { pattern: "**" })).toBe("a");
    for (const include of ["../*.txt", "up/**", "out", "private/*"])
      await expect(use("search_text", { pattern: "secret", include })).rejects.toThrow("outside the workspace");
  });

  test.each([
    ".git/hooks/pre-commit",
    ".teaagent/config.json",
    ".t3x/a",
    "sub/.GIT/config",
    "meta/config",
    "x/../.t3x/a",
  ])("a write to %s is described as protected", async (path) =>
    expect((await linked().describe("write_file", { path, content: "" })).protected).toBe(true),
  );

  test("similar names are not protected, and a read-only path is refused even when allowed", async () => {
    const place = linked();
    expect((await place.describe("write_file", { path: ".gitignore", content: "" })).protected).toBe(false);
    await expect(place.use("write_file", { path: "meta/config", content: "" })).rejects.toThrow("read-only");
  });
});

describe("editing", () => {
  const big = numbered(450_000);
  test.each([
    ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"],
    ["mixed endings", "a\r\nb\nc\r\nd", "a\nb\nc", "a\nb\nC", "a\r\nb\nC\r\nd"],
    ["a BOM", "\xef\xbb\xbfa\nb", "a", "x", "\xef\xbb\xbfx\nb"],
    ["Latin-1", "caf\xe9 a\n", " a", " $& b", "caf\xe9 $& b\n"],
    ["5 MB", big, "line 400000\n", "here\n", big.replace("line 400000\n", "here\n")],
  ])(
    "in a file with %s only the intended bytes change, and undo brings them back",
    async (_, before, old, to, after) => {
      const { use, read, edits, open } = createPlace({ f: Buffer.from(before, "latin1") });
      await use("apply_patch", { path: "f", old, new: to });
      expect(read("f", "latin1") === after).toBe(true);
      expect(JSON.stringify(edits).length).toBeLessThan(300);
      undoEdits(open(), edits);
      expect(read("f", "latin1") === before).toBe(true);
    },
  );

  test("any replacement keeps the bytes around it", () => {
    const filler = fc.string({ unit: fc.constantFrom("a", "\n", "\r\n", "\xff", "\xc3\xa9") });
    const text = fc.string({ unit: fc.constantFrom("b", "é", "è", "\n") });
    const keeps = (head, tail, old, to) => {
      const [start, end] = [head, tail].map((bytes) => Buffer.from(bytes, "latin1"));
      const file = Buffer.concat([start, Buffer.from(`<${old}>`), end]);
      const after = replaceOnce(file, `<${old}>`, `<${to}>`);
      expect([after.subarray(0, start.length), after.subarray(after.length - end.length)]).toEqual([start, end]);
      expect(after.toString("utf8", start.length, after.length - end.length).replaceAll("\r", "")).toBe(`<${to}>`);
    };
    fc.assert(fc.property(filler, filler, text, text, keeps), { seed: 5 });
  });

  test("text that is missing or ambiguous changes nothing", async () => {
    const { use, read } = createPlace({ f: "aaa\n" });
    await expect(use("apply_patch", { path: "f", old: "b", new: "" })).rejects.toThrow("not in the file");
    await expect(use("apply_patch", { path: "f", old: "aa", new: "" })).rejects.toThrow("more than once");
    expect(read("f")).toBe("aaa\n");
  });

  test("an anchor edits its own line, once", async () => {
    const { use, read } = createPlace({ f: "\ufeffx = 1\r\nx = 1\r\n" });
    const [, hash] = /^2#(\w+)\|x = 1$/m.exec(await use("read_file_hashed", { path: "f" }));
    await use("edit_at_hash", { path: "f", line: 2, hash, old: "1", new: "12" });
    await expect(use("edit_at_hash", { path: "f", line: 2, hash, old: "1", new: "3" })).rejects.toThrow("stale");
    expect(read("f")).toBe("\ufeffx = 1\r\nx = 12\r\n");
  });

  test("a rewrite keeps the file's mode, style and inward link, and leaves no draft", async () => {
    const { use, read, root } = createPlace({ f: "\ufeffa\r\n" });
    chmodSync(join(root, "f"), 0o775);
    symlinkSync("f", join(root, "link"));
    await use("write_file", { path: "link", content: "a\nb\n" });
    expect([read("f"), statSync(join(root, "f")).mode & 0o777]).toEqual(["\ufeffa\r\nb\r\n", 0o775]);
    expect(lstatSync(join(root, "link")).isSymbolicLink()).toBe(true);
    expect(readdirSync(root).sort()).toEqual([".git", "f", "link"]);
  });

  test("a rewrite keeps each line's own ending, and the file's owner", async () => {
    const { use, read, root } = createPlace({ f: "a\r\n}\r\nc\n}\n" });
    // Only root can give a file away, and only root's rewrite could take one.
    const owner = process.getuid() || 1234;
    chownSync(join(root, "f"), owner, -1);
    await use("write_file", { path: "f", content: "A\n}\nc\nnew\n}\nend" });
    expect([read("f"), statSync(join(root, "f")).uid]).toEqual(["A\r\n}\r\nc\nnew\n}\nend", owner]);
  });

  test("a file in another encoding is neither rewritten nor given UTF-8", async () => {
    const { use, read } = createPlace({ f: Buffer.from("caf\xe9\nx\n", "latin1") });
    await expect(use("write_file", { path: "f", content: "caf\ufffd\ny\n" })).rejects.toThrow("not UTF-8");
    await expect(use("apply_patch", { path: "f", old: "x", new: "thé" })).rejects.toThrow("not UTF-8");
    expect(read("f", "latin1")).toBe("caf\xe9\nx\n");
  });

  test("a file that somebody edited after the model read it is not replaced until it is read again", async () => {
    const { use, read, root } = createPlace({ f: "a\n" });
    const rewrite = (content) => use("write_file", { path: "f", content });
    await use("read_file", { path: "f" });
    await rewrite("b\n");
    writeFileSync(join(root, "f"), "b\nmine\n");
    await use("apply_patch", { path: "f", old: "b", new: "c" });
    await expect(rewrite("d\n")).rejects.toThrow("changed in the meantime");
    await use("read_file", { path: "f" });
    await use("apply_patch", { path: "f", old: "c", new: "d" });
    await rewrite("e\nmine\n");
    expect(read("f")).toBe("e\nmine\n");
  });

  test("the preview is the whole change, and a file edited after it was shown is left alone", async () => {
    const { prepare, describe: describeCall, context, root, read, edits } = createPlace({ f: "a\nb\n" });
    const { description, run } = await prepare("apply_patch", { path: "f", old: "b", new: "c" });
    expect(description).toMatchObject({
      effect: "write",
      paths: ["f"],
      preview: "--- f\n+++ f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n",
    });
    expect((await describeCall("write_file", { path: "f", content: numbered(5000) })).preview).toContain(
      numbered(5000),
    );
    writeFileSync(join(root, "f"), "mine\n");
    await expect(run(context)).rejects.toThrow("changed in the meantime");
    expect([read("f"), edits]).toEqual(["mine\n", []]);
  });

  test("undo restores and removes, keeps later edits, and can be repeated", async () => {
    const { use, edits, open, root, read, has } = createPlace({ a: "1\n", b: "1\n" });
    for (const [path, content] of [
      ["a", "2\n"],
      ["b", "2\n"],
      ["new/c", ""],
      ["a", "3\n"],
    ])
      await use("write_file", { path, content });
    writeFileSync(join(root, "b"), "mine\n");
    expect(undoEdits(open(), edits).map(({ outcome }) => outcome)).toEqual(["restored", "kept", "removed"]);
    expect([read("a"), read("b"), has("new/c")]).toEqual(["1\n", "mine\n", false]);
    expect(undoEdits(open(), edits).map(({ outcome }) => outcome)).toEqual(["unchanged", "kept", "unchanged"]);
    await use("read_file", { path: "a" });
    await use("write_file", { path: "a", content: "resumed\n" });
    expect([undoEdits(open(), edits)[0].outcome, read("a")]).toEqual(["restored", "1\n"]);
  });
});

describe("searching", () => {
  const files = {
    ".gitignore": "built/\n",
    "a.ts": "-x one\r\n",
    "src/b.ts": "two\n-x three\n",
    "src/c.md": "-x\n",
    "built/d.ts": "-x\n",
  };

  test.each([
    ["*.ts", "a.ts\nsrc/b.ts"],
    ["**/*", ".gitignore\na.ts\nsrc/b.ts\nsrc/c.md"],
    ["src/*.{md,js}", "src/c.md"],
    ["./src", "src/b.ts\nsrc/c.md"],
    ["built/*", "built/d.ts"],
    ["*.py", "[Nothing found.]"],
  ])("listing %s", async (pattern, listed) =>
    expect(await createPlace(files).use("list_files", { pattern })).toBe(listed),
  );

  test("a web framework's folders are found by their names, and other brackets still make a glob", async () => {
    const names = ["app/(auth)/a.ts", "app/[id]/b.ts", "app/[[...rest]]/c.ts"];
    const { use } = createPlace(Object.fromEntries(names.map((name) => [name, ""])));
    const found = [
      ["app/(auth)/**", "**/(auth)/*.ts", "[a].ts"],
      ["app/[id]", "**/[id]/*", "app/\\[id\\]/*.ts", "@(b|x).ts"],
      ["app/[[...rest]]/*", "app/[[...rest]]/c.ts", "**/[[...rest]]/*"],
    ];
    for (const [index, patterns] of found.entries())
      for (const pattern of patterns) expect(await use("list_files", { pattern }), pattern).toBe(names[index]);
  });

  test("matches are sorted, narrowed and paged, and a bad pattern is explained", async () => {
    const { use, root } = createPlace(files);
    expect(await use("search_text", { pattern: "-x \\w+$", include: "*.ts" })).toBe(
      "a.ts:1:-x one\nsrc/b.ts:2:-x three",
    );
    expect(await use("search_text", { pattern: "two", include: "src/b.ts" })).toBe("src/b.ts:1:two");
    writeFiles(root, { "many.txt": numbered(201) });
    expect(await use("search_text", { pattern: "^line" })).toContain("[1 more. Continue with offset 200");
    expect(await use("search_text", { pattern: "^line", offset: 200 })).toBe("many.txt:201:line 201");
    await expect(use("search_text", { pattern: "(" })).rejects.toThrow("unclosed group");
  });
});

describe("commands", () => {
  test("output is bounded, and says how the command ended", async () => {
    const { use } = createPlace();
    expect(await use("run_shell", { command: "touch new; echo no >&2; exit 3" })).toBe("no\n[Exit code 3.]");
    expect(await use("git_status", {})).toBe("?? new\n[Exit code 0.]");
    const long = await use("run_shell_mutate", { command: "seq 100000" });
    expect([long.length < 24_000, long.endsWith("100000\n[Exit code 0.]")]).toEqual([true, true]);
    expect(await use("run_shell", { command: "sleep 99", timeout_seconds: 1 })).toBe("[Stopped after 1 second.]");
  });
});
