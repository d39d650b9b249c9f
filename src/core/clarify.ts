const wordSet = (words: string) => new Set(words.trim().split(/\s+/));

/** Verbs that name no result. */
const openEnded = wordSet(
  "improve enhance optimize optimise polish clean cleanup tidy better nicer 优 优化 改进 改善 完善",
);

/** Words that could stand in any task. A word in a language that is not listed always counts as saying something. */
const empty = wordSet(`
  a all an and any anything are be broken bug bugs can change code codebase could do everything fix for good handle help
  here i in is issue issues it it's its just make me more my need now of on our please problem problems project repo
  repository should so some something stuff that the them there these thing things this those to up update want we with
  work working would wrong you
  修 修复 修改 复 改 化 它 这个 这 个 一下 下 项目 代码 问题 请 帮 我 帮我 的 把 仓库`);

const aspects = {
  target: { weight: 0.5, question: "Which file, function or behaviour is this about?" },
  outcome: { weight: 0.4, question: "What should be different when it is done?" },
  verification: { weight: 0.1, question: "How can the result be checked?" },
};

type Aspect = keyof typeof aspects;

export interface Clarity {
  /** From 0, when nothing is missing, to 1. */
  ambiguity: number;
  missing: Aspect[];
  /** Null when the task is concrete enough to start. */
  question: string | null;
  /** What to tell the agent along with a task that is concrete enough. */
  specification: string;
}

const CHECKS = /\b(tests?|verify|pass(es)?|check|ensure|confirm|so that|until)\b|测试|验证/i;
const NAMES = /`[^`]+`|[\w-]+(?:[./_][\w-]+)+|\b[a-z]+[A-Z]\w*/g;

/** Blocks only a task that says nothing in particular, since an agent can find out the rest by looking. */
export function clarify(task: string): Clarity {
  const opening = task.slice(0, 4000);
  const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(opening.toLowerCase())]
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => segment);
  const telling = words.filter((word) => !empty.has(word) && !openEnded.has(word));
  const stated: Record<Aspect, boolean> = {
    target: telling.length > 0,
    outcome: telling.length > (words.some((word) => openEnded.has(word)) ? 1 : 0),
    verification: CHECKS.test(opening),
  };
  const missing = (["target", "outcome", "verification"] as const).filter((aspect) => !stated[aspect]);
  const blocking = missing.find((aspect) => aspect !== "verification");
  const named = [...new Set(opening.match(NAMES))].join(", ");
  return {
    ambiguity: missing.reduce((sum, aspect) => sum + aspects[aspect].weight, 0),
    missing,
    question: blocking ? aspects[blocking].question : null,
    specification: [
      "Task specification",
      `- Scope: ${named ? `start from ${named}` : "find the relevant files first"}, and change nothing unrelated.`,
      `- Done when: ${stated.verification ? "the task's own check holds" : "you have checked the result, and said how"}.`,
    ].join("\n"),
  };
}
