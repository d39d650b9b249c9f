import { expect, test } from "vitest";
import { createUser, finish, write } from "../agent/user.js";
import { configure } from "../maintainer/setup.js";

test("an answer resumes the conversation that asked, in every phase, and a later judgement starts cold", async () => {
  const phases = {
    triage: { verdict: "easy", rationale: "Small.", plan: "Write right." },
    code: { summary: "Corrected." },
    review: { verdict: "changes", findings: [{ message: "Say why." }] },
    plan: { plan: "Write right." },
  };
  const asking = (phase) => [finish({ ...phases[phase], question: `In ${phase}?` }), finish(phases[phase])];
  const approval = finish({ verdict: "approve", findings: [] });
  const rework = [write("why.txt", "Because.\n"), finish(phases.code), approval];
  const user = await createUser(
    [asking("triage"), write("sum.txt", "right\n"), asking("code"), asking("review"), rework, asking("plan")],
    { remote: "github", env: { T3X_MAINTAINER_ENABLED: "1", T3_AGENT: "builtin:openrouter" } },
  );
  configure(user.repo, {});
  await user.hosted.createIssue({ title: "The sum is wrong" });
  const calledFinish = ({ raw }) => raw.match(/\\"question\\":\\"In \w+/g)?.map((call) => call.split(" ")[1]) ?? [];

  async function answerAndGoOn(line) {
    const [{ id, question }] = await user.json("questions list");
    await user.json(["questions", "answer", String(id), `Answer ${id}`]);
    const before = user.model.requests.length;
    await user.json(line);
    const resumed = user.model.requests[before];
    expect(resumed.raw).toContain(`Answer: Answer ${id}`);
    return [question, calledFinish(resumed)];
  }

  await user.json("maintainer work 1");
  for (const phase of ["triage", "code", "review"])
    expect(await answerAndGoOn("maintainer tick")).toEqual([`In ${phase}?`, [phase]]);
  expect(calledFinish(user.model.requests.at(-1))).toEqual([]);

  await user.json("deliver ../ticket.md --until plan", 4);
  expect(await answerAndGoOn("deliver T2 --until plan")).toEqual(["In plan?", ["plan"]]);
});
