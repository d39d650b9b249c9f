// Stands in for a model in `t3 demo`, and shows the whole of the command runner's protocol: read the prompt on stdin,
// find the phase in T3_PHASE, edit the files, and write the result to T3_RESULT.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

const prompt = readFileSync(0, "utf8");

function shareOut(expression) {
  const source = readFileSync("src/split-bill.js", "utf8");
  const line = `return Array.from({ length: people }, (_, person) => ${expression});`;
  writeFileSync("src/split-bill.js", source.replace(/return Array\.from.*/, line));
}

const addTest = (name, assertion) =>
  appendFileSync("test/split-bill.test.js", `\ntest("${name}", () => {\n  ${assertion};\n});\n`);

const summary = "Hand out the cents that are left over one each, so that the shares add up and stay fair.";

const replies = {
  plan: () => ({ plan: "Test that the shares add up to the total, then hand out the remainder in splitBill." }),

  code() {
    if (prompt.includes("an independent review wants these changes")) {
      shareOut("share + (person < total % people ? 1 : 0)");
      addTest("shares differ by a cent at most", "assert.deepEqual(splitBill(1003, 4), [251, 251, 251, 250])");
      return { summary, commit_message: "Spread the remainder one cent at a time" };
    }
    if (prompt.includes("a check fails on it")) {
      shareOut("share + (person === 0 ? total % people : 0)");
      return { summary, commit_message: "Give the remainder to the first person" };
    }
    shareOut("share + (person === people ? total % people : 0)");
    addTest("the shares add up to the total", "assert.deepEqual(splitBill(1000, 3), [334, 333, 333])");
    return { summary, commit_message: "Give the remainder to the last person" };
  },

  review() {
    if (!prompt.includes("person === 0")) return { verdict: "approve", findings: [] };
    const message = "The first person pays the whole remainder: 1003 between 4 gives 253 and 250, three cents apart.";
    return { verdict: "changes", findings: [{ path: "src/split-bill.js", line: 5, message }] };
  },

  retro: () => ({ lessons: ["When splitting amounts, test a remainder larger than one."] }),
};

writeFileSync(process.env.T3_RESULT, JSON.stringify(replies[process.env.T3_PHASE]()));
