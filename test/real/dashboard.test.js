import { cpSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { processes } from "../../src/adapters/process/processes.js";
import { complex, createMaintained } from "../maintainer/setup.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { fix, untilReviewed } from "../support/world.js";
import { MARKUP, startAdmin } from "../web/setup.js";
import { createWorkerWorld, held, planCosting } from "../worker/setup.js";
import { server, serverProject } from "../workspace/stack.js";

const PATIENCE_MS = 90_000;
const patiently = { timeout: PATIENCE_MS };

/** Chromium at the dashboard's sign-in form. A script error, or a request to another site, fails the test. */
async function openBrowser(world) {
  const executablePath = processes.find("chromium", process.env);
  if (!executablePath) throw new Error("This test needs chromium on PATH. Install it.");
  const admin = await startAdmin(world);
  const browser = await chromium.launch({ executablePath, env: { PATH: world.env.PATH, HOME: world.home } });
  const page = await browser.newPage();
  const [faults, loads] = [[], []];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(admin.url) || faults.push(request.url()));
  page.on("load", () => loads.push(page.url()));
  await page.goto(admin.url);

  const see = (text, within = "main") => page.locator(within).getByText(text).first().waitFor();
  async function signIn(password = admin.password) {
    await page.getByLabel("Password").fill(password);
    await page.keyboard.press("Enter");
  }
  return {
    admin,
    page,
    loads,
    see,
    signIn,
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    follow: (name) => page.getByRole("link", { name }).first().click(),
  };
}

test("a person signs in, reads the diff, approves, and sees the ticket merge without a reload", async () => {
  const world = await createWorkerWorld();
  writeFiles(world.dir, { "ticket.md": `# Fix ${MARKUP}\n\nIt is wrong.\n` });
  writeFiles(world.home, { markup: `${MARKUP}\n` });
  const code = {
    ...fix,
    shell: `echo Starting; ${held.shell}; cat "$HOME/markup"; until [ -e "$HOME/end" ]; do sleep 0.05; done`,
  };
  world.agent.reply({ ...untilReviewed, code, retro: {} });
  const { page, loads, see, signIn, press, follow } = await openBrowser(world);
  await signIn("a guess");
  await see("That user or password is wrong.", "#toast");
  await signIn();
  await see("Nothing needs you.");

  await world.startWorker();
  const delivery = world.json("deliver ../ticket.md", 4);
  await follow(`Fix ${MARKUP}`);
  await see("Starting", ".log");
  world.release();
  await see(MARKUP, ".log");
  writeFiles(world.home, { end: "" });
  await delivery;

  await follow("Review it");
  await see("-wrong", ".removed");
  await see("+right", ".added");
  await see("Checks passed");
  expect(await page.title()).toBe("(1) Approval 1 · teatree");
  expect(await world.repo.onBase("sum.txt")).toBe("wrong\n");
  await press("Approve the merge");
  await see("delivered", "main > header");
  expect(await world.repo.onBase("sum.txt")).toBe("right\n");
  expect(await page.locator("h1").textContent()).toBe(`Fix ${MARKUP}`);
  expect(await page.evaluate("window.hacked")).toBeUndefined();
  expect(loads).toHaveLength(1);

  await press("Sign out");
  await see("Sign in with what");
});

test("by keyboard: an answer that is being typed outlasts an update, and a plan is accepted", async () => {
  const world = await createWorkerWorld();
  world.agent.reply({ ...untilReviewed, plan: [{ result: { question: "Which sum?" } }, {}] });
  await world.json("deliver ../ticket.md --until plan", 4);
  const { page, see, signIn, press } = await openBrowser(world);
  const { keyboard } = page;
  await signIn();
  await see("Which sum?");
  await keyboard.press("j");
  await keyboard.type("The first");
  await world.json("config set max_day_usd 70");
  await see("max_day_usd was set");
  await keyboard.type(" one, j/k.");
  await keyboard.press("Control+Enter");
  await see("Answered.", "#toast");
  expect(await world.json("questions list --all")).toMatchObject([{ answer: "The first one, j/k." }]);

  await world.json("deliver T1 --until plan");
  await see("Nothing is built until you accept it.");
  await keyboard.press("/");
  await keyboard.type("sum");
  await keyboard.press("Enter");
  await see("Only those with “sum”");
  await keyboard.press("j");
  await keyboard.press("Enter");
  await press("Accept the plan");
  await see("Review it");
  await page.goBack();
  await see("Only those with “sum”");
  const attendants = () => world.rows("attendants");
  await expect.poll(attendants, patiently).toEqual([]);
});

test("settings, loops, prompts and the theme are changed, and a restart asks for the password again", async () => {
  const world = await createWorkerWorld();
  const { admin, page, see, signIn, press, follow } = await openBrowser(world);
  await signIn();
  await follow("Settings");
  const cap = page.getByLabel("max_day_usd");
  await cap.fill("plenty");
  await press("Save");
  await see("max_day_usd cannot be plenty", "#toast");
  await cap.fill("70");
  await press("Save");
  await see("global", "#setting-max_day_usd");
  expect(await world.json("config get max_day_usd")).toMatchObject({ value: 70 });
  await press("Reset");
  await expect.poll(() => cap.inputValue(), patiently).not.toBe("70");

  await follow("System");
  await page.getByRole("row", { name: "my_prs" }).getByRole("button").click();
  await see("Turn on");
  expect((await world.json("loop list")).filter(({ enabled }) => !enabled)).toMatchObject([{ name: "my_prs" }]);

  await follow("Prompts");
  await page.getByLabel("Name").fill("notes");
  await page.getByLabel("Template").fill("Notes for {{tag}}");
  await press("Save");
  await follow("notes");
  await see("Try it");
  await page.getByLabel("Template").fill("Short notes\nfor {{tag}}");
  await press("Save a new version");
  await see("+Short notes", ".added");
  await page.getByLabel("tag", { exact: true }).fill("v2");
  await press("Fill it in");
  await see("for v2", ".rendered");
  await follow("Version 1");
  await press("Restore as a new version");
  await see("Version 3");
  expect(await world.json("prompts render notes --arg tag=v3")).toMatchObject({ version: 3, text: "Notes for v3" });

  await press("Switch between light and dark");
  await page.reload();
  await see("Version 3");
  expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");

  admin.kill();
  await admin.done;
  await see("Reconnecting", ".sidebar");
  world.start(`admin --no-browser --port ${new URL(admin.url).port}`);
  await see("Sign in with what");
});

test("every page fits a desktop and a phone, light and dark, with no violation that axe can find", async () => {
  const world = await createMaintained({ files: serverProject, overlay: { services: { web: server } } });
  const finding = { path: "sum.txt", line: 1, message: "Say `why`." };
  world.agent.reply({
    plan: [planCosting(1), { result: { question: "Which sum?" } }, {}, { shell: "echo No; exit 1" }],
    code: { files: { "sum.txt": `${"right".repeat(80)}\n` } },
    review: { shell: "seq 100", result: { verdict: "approve", findings: [finding] } },
    triage: complex,
  });
  for (const [at, flags] of ["", "", "--until plan", ""].entries()) {
    writeFiles(world.dir, { [`${at}.md`]: `# Fix ${"sum".repeat(30)} ${at}\n\nPlease.\n` });
    await world.run(`deliver ../${at}.md ${flags}`);
  }
  await world.file();
  await world.tick();
  for (const text of ["Notes for {{tag}}", "Short notes for {{tag}}"])
    await world.json(["prompts", "save", "notes", text]);
  await world.json("worktree start T1");
  onTestFinished(() => world.json("worktree stop T1"));

  const { admin, page, see, signIn } = await openBrowser(world);
  async function expectSound(name) {
    await page.evaluate(axe.source);
    for (const [width, colorScheme] of [
      [1280, "light"],
      [1280, "dark"],
      [360, "light"],
      [360, "dark"],
    ]) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) found.push("It scrolls sideways.");
      expect.soft(found, `${name} at ${width}, ${colorScheme}`).toEqual([]);
    }
  }
  await see("Sign in with what");
  await expectSound("signing in");
  await signIn();
  await see("5 things for you to decide.");
  for (const key of ["j", "j", "Escape", "j"]) await page.keyboard.press(key);
  expect(await page.evaluate("document.activeElement.pathname")).toBe("/tickets/T3");
  for (const [path, text] of Object.entries({
    "": "Which sum?",
    "approvals/1": "Review passed",
    "offers/T5": "Redesign the sum.",
    board: "needs you",
    tickets: "in review",
    "tickets/T1": "http://localhost:",
    "cost?since=7d": "By model",
    system: "stopped at plan",
    claims: "No posts.",
    settings: "max_day_usd",
    prompts: "notes",
    "prompts/notes": "Changed from version 1",
  })) {
    await page.goto(admin.url + path);
    await see(text);
    await expectSound(`/${path}`);
  }
});

test("the picture in the manual is of the page as it is", async () => {
  const world = await createWorkerWorld({ overlay: false });
  const demo = join(projectRoot, "examples/demo");
  cpSync(join(demo, "split-bill"), join(world.dir, "split-bill"), { recursive: true });
  const cwd = world.createRepo("split-bill", {});
  await world.json(["deliver", join(demo, "ticket.md"), "--agent", `builtin:replay/${demo}/replies.jsonl`], 4, { cwd });
  await world.startWorker();
  const { admin, page, see, signIn } = await openBrowser(world);
  await page.setViewportSize({ width: 1280, height: 800 });
  await signIn();
  await see("for you to decide.");
  await page.goto(`${admin.url}approvals/1`);
  await see("Review passed");
  await see("Live", ".sidebar");

  // Pixels differ with each machine's fonts, so what is compared is the page's words and controls.
  const outline = world.normalise(await page.locator("body").ariaSnapshot());
  await expect(`${outline}\n`, "docs/dashboard.png is stale: run npm run docs:picture").toMatchFileSnapshot(
    "dashboard-picture.txt",
  );
  if (process.env.RETAKE) await page.screenshot({ path: join(projectRoot, "docs/dashboard.png") });
});
