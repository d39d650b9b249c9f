import { join } from "node:path";
import { expect, test } from "vitest";
import { planView } from "../../src/adapters/sandbox/paths.js";
import { listeningPorts, seatbeltProfile } from "../../src/adapters/sandbox/seatbelt.js";
import { createScratch, writeFiles } from "../support/scratch.js";

const closed = { reaches: [], sockets: [] };

test("a deeper path's rule comes later, and so wins", () => {
  const { dir } = createScratch();
  writeFiles(dir, { "store/work/.git": "", "store/cache/a": "" });
  const [store, work, git, cacheDir] = ["store", "store/work", "store/work/.git", "store/cache"].map((name) =>
    join(dir, name),
  );
  const confinement = { ...closed, writable: [work], readOnly: [git], hidden: [store, join(dir, "absent")], cacheDir };
  const view = planView(confinement, work, { shared: [], sockets: [], essentials: [], expected: [] });

  const lines = seatbeltProfile(view, closed, []).replaceAll(dir, "").split("\n");

  expect(lines.slice(0, 2)).toEqual(["(version 1)", "(deny default)"]);
  expect(lines.filter((line) => /^\(\w+ file.*"\/(store|absent)/.test(line))).toEqual([
    '(deny file-read-data (subpath "/store"))',
    '(deny file-write* file-write-unlink file-link (subpath "/store"))',
    '(allow file-read-data file-write* (subpath "/store/work"))',
    '(deny file-write-unlink (literal "/store/work"))',
    '(allow file-read-data file-write* (subpath "/store/cache"))',
    '(deny file-write-unlink (literal "/store/cache"))',
    '(allow file-read-data (subpath "/store/work/.git"))',
    '(deny file-write* file-write-unlink file-link (subpath "/store/work/.git"))',
  ]);
});

test("a path stays text", () => {
  const rules = [{ path: '/a\\")) (allow default', access: "hide", isFolder: true }];
  expect(seatbeltProfile({ rules }, closed, [])).toContain('(subpath "/a\\\\\\")) (allow default")');
});

test("ports that are in use are closed, except the ticket's", () => {
  const busy = listeningPorts(`Proto Recv-Q Send-Q  Local Address   Foreign Address  (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.6379                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED`);
  const profile = seatbeltProfile({ rules: [] }, { reaches: [5432], sockets: ["/db/socket"] }, busy);
  expect(profile.split("\n").slice(-3)).toEqual([
    '(allow network-outbound (remote tcp "localhost:*"))',
    '(deny network-outbound (remote tcp "localhost:6379"))',
    '(allow network-outbound (remote unix-socket (path-literal "/db/socket")))',
  ]);
});
