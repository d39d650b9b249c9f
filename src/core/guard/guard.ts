import { agentMarks } from "../environment.js";
import { UNKNOWN } from "../shell/expand.js";
import { pathFrom } from "../shell/scope.js";
import { type Call, traceShell } from "../shell/trace.js";
import { denial } from "./denials.js";
import { judgeWrite, judgeWriter } from "./files.js";
import { judgeForge } from "./forge.js";
import { judgeGit } from "./git.js";
import { judgeInlineCode } from "./inline.js";
import { type Inquiry, isManaged, type Judgement, type Progress, type Surroundings } from "./inquiry.js";

function openInquiry(around: Surroundings, text: string): Inquiry {
  const progress = new Map<string, Progress>();
  return {
    around,
    text,
    aliases: new Map(),
    problems: [],
    pushes: [],
    texts: [],
    commands: [],
    edited: [],
    progressOf({ top, branch }) {
      const known = progress.get(top) ?? { branch, messages: [], brought: [], hasEdits: false, isUnforeseeable: false };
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
    inquiry.problems.push(denial("hides_agent", "t3", ...words.slice(0, 2)));
  else inquiry.commands.push(words);
}

function judgeSwitchingOff({ around, problems }: Inquiry, { program, args, cwd }: Call): void {
  const line = [program, ...args].join(" ");
  if (/^claude plugins? (disable|uninstall|remove|marketplace (remove|rm)) (.* )?(t3|teatree|-a|--all)\b/.test(line))
    problems.push(denial("reconfigures", line));
  if (/^(pre-commit|prek|lefthook|husky) uninstall/.test(line) && isManaged(around.checkoutAt(cwd)))
    problems.push(denial("skipped_hooks", line));
}

/** These only talk about the program that they are given, or run it on another machine. */
const bystanders = /^(man|info|help|tldr|type|e?grep|rg|ag|ssh|docker|podman|kubectl|git|gh|glab|tea|claude|codex)$/;

/** No table has everybody's `retry`. A guarded program among another's arguments is taken to be run by it. */
function followUnknownWrapper({ program, args, follow }: Call): void {
  const at = args.findIndex((arg) => /^(git|gh|glab|t3)$/.test(arg));
  if (at >= 0 && !bystanders.test(program) && (!isT3(program) || args.includes("run"))) follow('"$@"', args.slice(at));
}

/** It prints the names of files under its own folder, as for `xargs` to change. */
function listsFilesHere({ program, args }: Call): boolean {
  const lists = /^(ls|fd|git ls-files)\b|^(git )?(grep|rg) (.* )?(-[a-zA-Z]*l[a-zA-Z]*|--files[\w-]*)( |$)/;
  return lists.test([program, ...args].join(" ")) && !args.some((arg) => /^(\/|\.\.|\0)/.test(arg));
}

/** Judges a shell command by what it would run, so text that only mentions a command counts for nothing. */
export function judgeShell(command: string, around: Surroundings): Judgement {
  const inquiry = openInquiry(around, command);
  traceShell(command, around, {
    call(call) {
      const printed = call.program === "git" ? judgeGit(inquiry, call) : undefined;
      for (const judge of [judgeForge, judgeWriter, judgeInlineCode, judgeT3, judgeSwitchingOff]) judge(inquiry, call);
      followUnknownWrapper(call);
      return printed ?? (listsFilesHere(call) ? `./${UNKNOWN}` : undefined);
    },
    write: (path) => judgeWrite(inquiry, path),
    unreadable(script, cwd) {
      const guarded = /\b(git|gh|glab|tea|curl|t3)\b/.exec(script)?.[0];
      if (guarded && isManaged(around.checkoutAt(cwd))) inquiry.problems.push(denial("unreadable", guarded, "…"));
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
