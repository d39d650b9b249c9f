import { vi } from "vitest";
import { patience } from "../worker/setup.js";

export const MARKUP = `<img src=x onerror="window.hacked=1"><script>window.hacked=1</script>`;

/** Runs `t3 admin` in a world, and gives what it printed. */
export async function startAdmin(world, { line = "admin", ...options } = {}) {
  const admin = world.start(`${line} --port 0 --no-browser`, { now: world.now, ...options });
  const printed = () => /^Dashboard +(\S+)\nUser +(\S+)\nPassword +(.+)\n/.exec(admin.output.stdout);
  const [, url, user, password] = await vi.waitUntil(printed, { ...patience, timeout: 60_000 });
  return { ...admin, url, user, password };
}

export const post = (url, body, headers) => fetch(url, { method: "POST", body: JSON.stringify(body), headers });

/** The dashboard, signed in, as its own script uses it. */
export async function openDashboard(world, options) {
  const admin = await startAdmin(world, options);
  const { url, user, password } = admin;
  const { token } = await (await post(`${url}session`, { user, password })).json();
  const headers = { authorization: `Bearer ${token}` };
  const get = (path) => fetch(`${url}api/${path}`, { headers });
  const html = async (path) => (await (await get(`page${path}`)).json()).html;
  return {
    ...admin,
    headers,
    get,
    html,
    /** The words of a page, without the navigation. */
    text: async (path) =>
      (await html(path))
        .split("<main")[1]
        .replace(/^[^>]*>|<[^>]*>/g, " ")
        .replace(/\s+/g, " ")
        .trim(),
    run: async (name, input = {}) => (await post(`${url}api/run/${name}`, input, headers)).json(),
  };
}
