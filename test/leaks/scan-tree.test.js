import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

test("the tree scan says when it is inert, and otherwise lists every place", async () => {
  const files = {
    "a.txt": "wt_777_globex\nowner@globex.com\nsub_falcon\nGlobex_x and a falcon\n",
    "docs/globex.md": "",
    "gone.txt": "falcon\n",
  };
  const world = await createWorld({ files, overlay: false });
  const { path } = world.repo;
  symlinkSync("/srv/globex", join(path, "link"));
  world.commit(path, {});
  rmSync(join(path, "gone.txt"));
  writeFiles(path, { "untracked.txt": "globex\n" });
  const scan = "banned-terms scan-tree";
  const ban = (key, term) => ["config", "set", key, `["${term}"]`];
  const lines = [
    scan,
    `${scan} --require-brands`,
    ban("banned_brands", "initech"),
    scan,
    ban("banned_terms", "falcon"),
  ];
  expect(await world.transcript(...lines, scan)).toMatchInlineSnapshot(`
    "$ t3 banned-terms scan-tree
    WARNING: brand backstop INERT: banned_brands is unpopulated.
    To arm it: t3 config set banned_brands '["NAME"]', or set TEATREE_BANNED_BRANDS.
    $ t3 banned-terms scan-tree --require-brands
    ! refused: brand backstop INERT: banned_brands is unpopulated.
    ! next: t3 config set banned_brands '["NAME"]', or set TEATREE_BANNED_BRANDS
    [exit 3]
    $ t3 config set banned_brands '["initech"]'
    Set banned_brands to ["initech"] globally.
    $ t3 banned-terms scan-tree
    Nothing banned is in 4 tracked files.
    $ t3 config set banned_terms '["falcon"]'
    Set banned_terms to ["falcon"] globally.
    $ t3 banned-terms scan-tree
    a.txt:4
    gone.txt:1
    ! refused: A banned term or brand is in 2 places.
    ! next: Take each out. Earlier commits still have them.
    [exit 3]"
  `);
  const { findings } = await world.json(scan, 3, { cwd: join(path, "docs"), env: { TEATREE_BANNED_BRANDS: "globex" } });
  expect(findings.map(({ path, line }) => `${path}:${line}`).join(" ")).toBe(
    "a.txt:1 a.txt:4 docs/globex.md:null gone.txt:1 link:1",
  );
});
