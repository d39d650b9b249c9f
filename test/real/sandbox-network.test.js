import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { loopback } from "../../src/adapters/network/loopback.js";
import { processes } from "../../src/adapters/process/processes.js";
import { credentialPaths } from "../../src/core/environment.js";
import { installSandbox, setUpSandbox, startListener } from "../support/sandbox.js";
import { writeFiles } from "../support/scratch.js";

beforeAll(installSandbox);

/** Loopback is not proxied unless curl is told to. */
const ways = { plain: "curl -sS --noproxy ''", tunnelled: "curl -sS --noproxy '' --proxytunnel" };

async function freePort() {
  const { server, port } = await startListener();
  await once(server.close(), "close");
  return port;
}

describe.each(Object.entries(ways))("a %s request", (_, curl) => {
  test("reaches an allowed host", async () => {
    const { sh } = await setUpSandbox();
    const { url, port, visits } = await startListener();
    const exit = await sh(`${curl} '${url}/a?b' ${url}/c`, { allowedHosts: [`127.0.0.1:${port}`] });
    expect(exit).toMatchObject({ code: 0, stdout: "answeredanswered", stderr: "" });
    expect(visits).toEqual(["/a?b", "/c"]);
  });

  test.each([
    ["is not listed", ["registry.invalid"], () => "localhost"],
    ["is listed with another port", ["localhost:1"], () => "localhost"],
    ["is this machine, listed without its port", ["localhost"], (port) => `localhost:${port}`],
  ])("is refused, with the remedy, when the host %s", async (_, allowedHosts, entry) => {
    const { sh } = await setUpSandbox();
    const { port, visits } = await startListener();
    const { stderr, code } = await sh(`${curl} --fail http://localhost:${port}`, { allowedHosts });
    expect(stderr).toContain(`blocked localhost:${port}. To permit it, add "${entry(port)}" to allowed_hosts`);
    expect(code).not.toBe(0);
    expect(visits).toEqual([]);
  });

  test("to a host that is down fails, and the command goes on", async () => {
    const { sh } = await setUpSandbox();
    const { server, port, url } = await startListener();
    server.prependListener("connection", (socket) => socket.resetAndDestroy());
    const exit = await sh(`${curl} --fail ${url} || echo failed`, { allowedHosts: [`127.0.0.1:${port}`] });
    expect(exit).toMatchObject({ code: 0, stdout: "failed\n" });
  });

  test("goes through the user's own proxy, whose password stays outside", async () => {
    const { sh, scratch } = await setUpSandbox();
    const target = await startListener();
    const logins = [];
    const note = (request) => logins.push(atob(request.headers["proxy-authorization"].split(" ")[1]));
    const upstream = await startListener({ answer: (request) => note(request) && "answered" });
    upstream.server.on("connect", (request, client) => {
      note(request);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client
        .on("error", () => {})
        .pipe(connect(target.port, "127.0.0.1"))
        .pipe(client);
    });
    const proxy = `http://owner:dummy%40pass@127.0.0.1:${upstream.port}`;
    Object.assign(scratch.env, { HTTPS_PROXY: proxy, http_proxy: proxy });
    const changes = { allowedHosts: [`127.0.0.1:${target.port}`] };

    const { stdout } = await sh(`${curl} ${target.url}; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline`, changes);
    scratch.env.NO_PROXY = "other.invalid, 127.0.0.1";
    await sh(`${curl} ${target.url}/direct`, changes);

    expect(stdout).toMatch(/^answered/);
    expect(stdout).not.toContain("dummy");
    expect(logins).toEqual(["owner:dummy@pass"]);
    expect(target.visits).toContain("/direct");
  });
});

test("the ticket's ports are reached under either name, and no other is", async () => {
  const { sh } = await setUpSandbox();
  const [service, other] = [await startListener(), await startListener()];
  await sh(`curl ${service.url}/a http://localhost:${service.port}/b ${other.url}`, { reaches: [service.port] });
  expect([service.visits, other.visits]).toEqual([["/a", "/b"], []]);
});

const ECHO = `net.createServer({ allowHalfOpen: true }, async (socket) => {
  const chunks = [];
  socket.on("error", () => {}).on("data", (chunk) => chunks.push(chunk)).on("end", () => socket.end(Buffer.concat(chunks)));
}).listen(process.argv[1], "127.0.0.1", () => fs.writeFileSync("ready", ""))`;

test("a detached service is reached by the host and by another sandbox, with every byte", async () => {
  const { sh, confine, scratch, untilExists } = await setUpSandbox();
  const port = await freePort();
  const launch = { program: "node", args: ["-e", ECHO, String(port)] };
  const identity = await processes.detach(
    await confine("", { launch, listens: [port], reaches: [port] }),
    join(scratch.dir, "log"),
  );
  onTestFinished(() => void process.kill(-Number.parseInt(identity), "SIGKILL"));
  await untilExists("ready");
  await expect.poll(() => loopback.probe(port)).toBeUndefined();

  const sent = Array.from({ length: 40 }, (_, index) => randomBytes(index * 10_000));
  const echoed = await Promise.all(sent.map((bytes) => buffer(connect(port, "127.0.0.1").end(bytes))));
  const client = `net.connect(${port}, "localhost").end("hello").pipe(process.stdout)`;

  expect(echoed.map((bytes, index) => bytes.equals(sent[index]))).not.toContain(false);
  expect((await sh(`node -e '${client}'`, { reaches: [port] })).stdout).toBe("hello");
});

test("a server that speaks first is heard", async () => {
  const { sh } = await setUpSandbox();
  const server = createServer((socket) => socket.end("welcome"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const { stdout } = await sh(`node -e 'net.connect(${port}).pipe(process.stdout)'`, { reaches: [port] });
  expect(stdout).toBe("welcome");
});

test.runIf(process.platform === "linux")("a port that is taken stops the command, by name", async () => {
  const { sh } = await setUpSandbox();
  const { port } = await startListener();
  const exit = await sh("echo ran", { listens: [port] });
  expect(exit).toMatchObject({ code: 125, stdout: "", stderr: expect.stringContaining(`in use 127.0.0.1:${port}`) });
});

test("npm ci and npm test work from the user's mirror, without the user's token", async () => {
  const manifest = {
    name: "project",
    dependencies: { answer: "1.0.0" },
    scripts: { test: "node -p 'require(`answer`)'" },
  };
  const { sh, scratch, cwd, cacheDir } = await setUpSandbox({ files: { "package.json": JSON.stringify(manifest) } });
  writeFiles(scratch.dir, {
    "package/package.json": '{"name":"answer","version":"1.0.0"}',
    "package/index.js": "module.exports = 42",
  });
  execFileSync("tar", ["czf", "answer.tgz", "package"], { cwd: scratch.dir, env: scratch.env });
  const tarball = readFileSync(join(scratch.dir, "answer.tgz"));
  const tokens = [];
  const registry = await startListener({
    answer: ({ url, headers }) => tokens.push(headers.authorization) && (url.endsWith(".tgz") ? tarball : "{}"),
  });
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const packages = { "": manifest, "node_modules/answer": { version: "1.0.0", integrity } };
  packages["node_modules/answer"].resolved = "https://registry.npmjs.org/answer/-/answer-1.0.0.tgz";
  writeFiles(cwd, { "package-lock.json": JSON.stringify({ name: "project", lockfileVersion: 3, packages }) });
  const host = `127.0.0.1:${registry.port}`;
  writeFiles(scratch.home, { ".npmrc": `registry=${registry.url}/\n//${host}/:_authToken=dummy-token\n` });

  const exit = await sh("npm ci && npm test", { allowedHosts: [host], hidden: credentialPaths(scratch.home, {}) });

  expect(exit).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(/added 1 package.*\n42\n/s) });
  expect(registry.visits).toContain("/answer/-/answer-1.0.0.tgz");
  expect(tokens.filter(Boolean)).toEqual([]);
  expect(existsSync(join(cacheDir, "npm/_cacache"))).toBe(true);
});
