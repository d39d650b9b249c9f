import { describe, expect, test } from "vitest";
import { parseSource } from "../../src/adapters/syntax/ast-grep.js";
import { fileGates } from "../../src/core/quality/gates.js";
import { misplaced, subjectFinder } from "../../src/core/quality/paths.js";

async function objections(gate, path, text) {
  const file = { path, source: parseSource(text, path), earlier: async () => undefined };
  const found = await fileGates[gate].inspect(file, { max_lines: 2, max_public: 1, max_similar: 2 });
  return found.map(([, message]) => message).join("; ");
}

const handler = (clause, body) => `try:\n  work()\n${clause}:\n  ${body}\n`;
const copies = (template) => [1, 2, 3].map(template).join("\n");

/** Each row is a file's name, its text, and what the gate says of it. */
const cases = {
  "module-health": [
    ["a.ts", "// é\n/* one\ntwo */\n\nconst a = <T>b; // ü\nexport const c = 1, d = 2;\n", /^$/],
    ["a.tsx", "const a = <p>\n// text\n</p>;", /^3 lines/],
    ["a.js", "export const a = () => 1; export class B {}", /^2 public/],
    ["a.py", '"""One\ntwo\n"""\n# é\ndef a():\n  "Doc"\ndef _b(): pass', /^$/],
    ["a.py", "@cache\ndef a(): pass\nclass B: pass", /^3 lines.*2 public/],
  ],
  "no-silent-skip": [
    ["a.js", 'test.skip("a", () => {})', /always skipped/],
    ["a.js", 'describe.skip.each([1])("a", () => {})', /always skipped/],
    ["a.js", 'xit("a", function () {})', /always skipped/],
    ["a.js", 'test("a", { skip: "later" }, () => {})', /always skipped/],
    ["a.js", 'it("a", function () { this.skip(); })', /always skipped/],
    ["a.js", 'test("a", (t) => { t.skip("later"); })', /always skipped/],
    ["a.js", 'test("a", (t) => { if (isWindows) return; t.skip(); }); [1, 2].skip()', /^$/],
    ["a.js", 'test.skipIf(true)("a", () => {})', /always skipped/],
    ["a.ts", 'it.only("a", () => {})', /every other/],
    ["a.ts", 'test.skipIf(isWindows)("a", () => {}); test("b", { skip: isWindows }, () => {})', /^$/],
    ["a.ts", 'test("a", (t) => { test.skip(isMobile, "No"); if (a) t.skip(); rows.skip(1); "test.skip()" })', /^$/],
    ["a.py", '@pytest.mark.skip(reason="later")\ndef test_a(): pass', /always skipped/],
    ["a.py", "@unittest.skipIf(True, 'later')\ndef test_a(): pass", /always skipped/],
    ["a.py", "pytestmark = pytest.mark.skip", /always skipped/],
    ["a.py", "def test_a():\n  pytest.skip()", /always skipped/],
    ["a.py", "@pytest.mark.skipif(windows)\ndef test_a():\n  if a:\n    pytest.skip()", /^$/],
  ],
  "broad-except": [
    ["a.js", "try { a() } catch (error) {}", /drops/],
    ["a.ts", "a().catch(() => {})", /drops/],
    ["a.js", "try { a() } catch { /* It has gone already. */ } a().catch(() => undefined)", /^$/],
    ["a.py", handler("except", "pass"), /drops/],
    ["a.py", handler("except (KeyError, Exception) as error", "return None"), /drops/],
    ["a.py", "with contextlib.suppress(Exception): work()", /drops/],
    ["a.py", handler("except KeyError", "pass"), /^$/],
    ["a.py", handler("except BaseException", "undo(); raise"), /^$/],
    ["a.py", handler("except Exception as error", "return str(error)"), /^$/],
    ["a.py", handler("except Exception", "logger.exception('No')"), /^$/],
  ],
  "test-shape": [
    ["a.js", 'test("a", () => { work() })', /checks nothing/],
    ["a.js", 'import { match } from "node:assert"; test("a", () => match(a, b))', /^$/],
    ["a.js", 'test("a", (t) => t.is(a, b)); test("b", ({ same }) => same(a, b))', /^$/],
    ["a.js", 'test("a", () => expect(a)); test("a", () => expect(b))', /name of the test at line 1/],
    ["a.js", 'describe("a", () => it("a", () => expect(a))); describe("b", () => it("a", () => expect(b)))', /^$/],
    ["a.ts", copies((n) => `test("a${n}", () => expect(sum(${n})).toBe("${n}"))`), /one of 3/],
    ["a.ts", copies((n) => `test("a${n}", () => expect(sum${n}()).toBe(1))`), /^$/],
    ["a.js", 'test("a", done => work(done))', /^$/],
    ["a.js", 'const { same } = require("./helpers"); test("a", () => same(a, b))', /^$/],
    ["a.js", 'const { work } = require("./work"); let a; test("a", () => work(a))', /checks nothing/],
    ["a.js", 'function same(a) {} const alike = () => {}; test("a", () => same(a)); it("b", () => alike())', /^$/],
    ["a.js", copies((n) => `test.each([${n}])("sums %d", (n) => expect(sum(n)).toBe(${n}))`), /^$/],
    ["a.js", copies((n) => `test("a${n}", () => { /* ${"a".repeat(n)} */ expect(sum(${n})).toBe(1) })`), /one of 3/],
    ["a.py", copies((n) => `@pytest.mark.parametrize("a", ROWS)\ndef test_${n}(a):\n  assert add(a) == ${n}`), /^$/],
    ["a.py", "def test_a():\n  work()", /checks nothing/],
    ["a.py", "class TestA:\n  def test_a(self): assert a\n  def test_a(self): assert b", /name of the test at line 2/],
    ["a.py", copies((n) => `def test_${n}():\n  assert add(${n}) == "${n}"`), /one of 3/],
    ["a.py", "@pytest.fixture\ndef test_data(): pass\ndef test_a():\n  with pytest.raises(E): work()", /^$/],
  ],
};

describe.each(Object.entries(cases))("%s", (gate, rows) => {
  test.each(rows)("%s %j", async (path, text, expected) => {
    expect(await objections(gate, path, text)).toMatch(expected);
  });
});

test.each([
  ["test/sum.test.ts", "src/math/sum.ts", 'import "../src/math/sum.js"', "test/math/sum.test.ts"],
  ["test/text/sum.test.js", "src/math/sum.js", 'require("../../src/math/sum")', "test/math/sum.test.js"],
  ["tests/unit/test_sum.py", "src/app/math/sum.py", "from app.math import sum", "tests/unit/math/test_sum.py"],
  ["tests/test_sum.py", "app/math/sum.py", "import app.math.sum as total", "tests/math/test_sum.py"],
  ["test/math/sum.test.ts", "src/core/math/sum.ts", 'import "@/core/math/sum"', undefined],
  ["src/math/sum.spec.ts", "src/math/sum.ts", 'import "./sum.js"', undefined],
  ["src/math/__tests__/sum.test.ts", "src/math/sum.ts", 'import "../sum.js"', undefined],
  ["tests/test_sum.py", "app/sum.py", "from app.sum import total", undefined],
  ["api/tests/test_sum.py", "api/app/sum.py", "from app.sum import total", undefined],
])("%s, which tests %s with %s, should move to %s", (path, subject, text, home) => {
  const find = subjectFinder([path, subject, "elsewhere/sum.ts"]);
  expect([find(path, parseSource(text, path).imports()), find(path, [])]).toEqual([subject, undefined]);
  expect(misplaced(path, subject)).toBe(home);
});
