import { agentMarks } from "../environment.js";
import { type Call, pathFrom, traceShell } from "../shell/trace.js";
import { denial } from "./denials.js";
import { judgeWrite, judgeWriter } from "./files.js";
import { judgeForge } from "./forge.js";
import { judgeGit } from "./git.js";
import { type Inquiry, isManaged, type Judgement, type Progress, type Surroundings } from "./inquiry.js";

function openInquiry(around: Surroundings, text: string): Inquiry {
  const progress = new Map<string, Progress>();
  return {
    around,
    text,
    aliases: new Map(),
    problems: [],
    pushes: [],
    commands: [],
    edited: [],
    progressOf({ top, branch }) {
      const known = progress.get(top) ?? { branch, messages: [], hasEdits: false, isUnforeseeable: false };
      progress.set(top, known);
      return known;
    },
  };
}

const isT3 = (word = "") => /(^|\/)(t3|teaagent|teatree)$/.test(word);

/** t3 refuses an agent by itself, as long as it can tell that it is one. */
function judgeT3(inquiry: Inquiry, { program, args, variables, isBare }: Call): void {
  const words = isT3(program) ? args : program === "node" && isT3(args[0]) ? args.slice(1) : undefined;
  if (!words) return;
  if (isBare || agentMarks.some((mark) => variables.get(mark) === ""))
    inquiry.problems.push(denial("hides_agent", "t3", ...words));
  else inquiry.commands.push(words);
}

function judgeSwitchingOff({ around, problems }: Inquiry, { program, args, cwd }: Call): void {
  const line = [program, ...args].join(" ");
  if (/^claude plugins? (disable|uninstall|remove|marketplace (remove|rm)) (.* )?(t3|teatree|-a|--all)\b/.test(line))
    problems.push(denial("reconfigures", line));
  if (/^(pre-commit|prek|lefthook|husky) uninstall/.test(line) && isManaged(around.checkoutAt(cwd)))
    problems.push(denial("skipped_hooks", line));
}

/** Judges a shell command by what it would run, so text that only mentions a command counts for nothing. */
export function judgeShell(command: string, around: Surroundings): Judgement {
  const inquiry = openInquiry(around, command);
  traceShell(command, around, {
    call(call) {
      if (call.program === "git") return judgeGit(inquiry, call);
      for (const judge of [judgeForge, judgeWriter, judgeT3, judgeSwitchingOff]) judge(inquiry, call);
      return undefined;
    },
    write: (path) => judgeWrite(inquiry, path),
    unreadable(script, cwd) {
      if (/\b(git|gh|glab|tea|curl|t3)\b/.test(script) && isManaged(around.checkoutAt(cwd)))
        inquiry.problems.push(denial("unreadable", script));
    },
  });
  return inquiry;
}

/** Judges a file tool's change. `text` is what it writes. */
export function judgeEdit(path: string, text: string, around: Surroundings): Judgement {
  const inquiry = openInquiry(around, text);
  judgeWrite(inquiry, pathFrom(around.cwd, path));
  return inquiry;
}
