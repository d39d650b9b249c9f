// Tab, pressed in real shells.
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { openTerminal } from "../support/tmux.js";
import { createWorld } from "../support/world.js";

const completions = [
  ["t3 capab", "t3 capabilities"],
  ["teaagent ultrawork sta", "teaagent ultrawork start"],
  ["t3 config_s", "t3 config_setting"],
  ["t3 graphqlite sm", "t3 graphqlite smoke"],
  ["t3 sho", "t3 shop"],
  ["t3 teatree worktree prov", "t3 teatree worktree provision"],
  ["t3 deliver T1 --unt", "t3 deliver T1 --until"],
  ["t3 deliver T1 --until pl", "t3 deliver T1 --until plan"],
  ["t3 tui --permission-mode=wo", "t3 tui --permission-mode=workspace-write"],
  ["t3 ticket show --overlay=", "t3 ticket show --overlay=shop"],
  ["t3 notion section rep", "t3 notion section replace"],
  ["t3 agent run gpt 'a b' --permission-mode re", "t3 agent run gpt 'a b' --permission-mode read-only"],
  ["true; t3 ticket show T2", "true; t3 ticket show T2"],
  ["t3 deliver su", "t3 deliver sum.txt"],
  ["t3 tui --database=su", "t3 tui --database=sum.txt"],
];

const setUp = {
  bash: 'eval "$(t3 completion bash)"; bind "set show-all-if-ambiguous on"',
  zsh: 'eval "$(t3 completion zsh)"',
  fish: "teaagent completion fish | source; set fish_autosuggestion_enabled 0",
};

describe.each(Object.keys(setUp))("%s", (shell) => {
  test("completes commands, flags, values, tickets and files, and runs nothing of a title", async () => {
    const world = await createWorld();
    writeFiles(world.dir, { "odd.md": "# $(touch ran) `touch ran` (touch ran) \u001b]0;retitled\u0007a:b\n\nText.\n" });
    const { enter, type, press, sees, title } = await openTerminal(world, { shell });
    await enter(`${setUp[shell]}; echo loaded`);
    await sees(/^loaded\n\$$/m);
    await world.json("ticket add ../ticket.md");
    await world.json("ticket add ../odd.md");

    for (const [start, whole] of completions) {
      // The mark shows that the shell took the word as finished.
      await type(`${start}\t@`);
      expect((await sees(/@$/)).split("\n").at(-1)).toBe(`$ ${whole} @`);
      await press("C-u");
      await sees(/\$$/);
    }

    await type("t3 ticket pause T\t");
    await sees(shell === "bash" ? /T1 +T2/ : /T2 .*touch ran[^]*T1 .*Fix the sum/);
    expect(await title()).not.toContain("retitled");
    expect(world.git(world.repo.path, "status", "--porcelain")).toBe("");
  });
});

test("zsh also loads the script from its fpath", async () => {
  const world = await createWorld();
  writeFiles(world.home, { "functions/_t3": (await world.run("completion zsh")).stdout });
  const { enter, type, sees } = await openTerminal(world, { shell: "zsh" });
  await enter("fpath+=~/functions; autoload -Uz compinit; compinit -u; echo loaded");
  await sees(/^loaded\n\$$/m);
  await type("teaagent capab\t@");
  expect(await sees(/@$/)).toMatch(/teaagent capabilities @$/);
});
