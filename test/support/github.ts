// A stand-in for GitHub on 127.0.0.1: the endpoints that tgp reads, in the shapes of GitHub's OpenAPI description,
// and a private repository over git's HTTP protocol.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Folder } from "./sandbox.ts";

export const TOKEN = "ghs_standInTokenOfThisJob";
export const BASIC = Buffer.from(`x-access-token:${TOKEN}`).toString("base64");
const PAGE = 2;

export function review(login: string, state: string, commit_id: string | null, more = {}) {
  const user = { login, type: login.endsWith("[bot]") ? "Bot" : "User" };
  return { user, state, commit_id, submitted_at: "2030-01-02T00:00:00Z", author_association: "MEMBER", ...more };
}

export async function standInGithub(remote?: Folder) {
  const github = {
    url: "",
    pull: undefined,
    reviews: [],
    events: [],
    access: { maintainer: "write", admin: "admin", reader: "read" },
    /** Answers to give before the proper ones, as [status, headers, body]. */
    mishaps: [],
    asked: [],
    /** Answers a request that the rest does not know, as (method, url, body). */
    more: undefined,
  };
  const answer = (url: URL) => {
    const path = url.pathname.replace("/api/repos/acme/app/", "");
    const list = { "pulls/7/reviews": github.reviews, "issues/7/events": github.events }[path];
    if (list) {
      const page = Number(url.searchParams.get("page") ?? 1);
      const next = page * PAGE < list.length ? `, <${github.url}${url.pathname}?page=${page + 1}>; rel="next"` : "";
      const link = `<${github.url}${url.pathname}?page=1>; rel="first"${next}`;
      return [200, { link }, list.slice((page - 1) * PAGE, page * PAGE)];
    }
    const permission = github.access[/^collaborators\/(.+)\/permission$/.exec(path)?.[1]];
    const found = path === "pulls/7" ? github.pull : permission && { permission, role_name: permission, user: null };
    return found ? [200, {}, found] : [404, {}, { message: "Not Found" }];
  };

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, github.url);
    const isApi = url.pathname.startsWith("/api/");
    if (request.headersDistinct.authorization?.join() !== (isApi ? `Bearer ${TOKEN}` : `Basic ${BASIC}`)) {
      return response.writeHead(401).end(JSON.stringify({ message: "Bad credentials" }));
    }
    if (!isApi) return serveGit(remote, request, url, await buffer(request), response);
    github.asked.push(url.pathname);
    const [status, headers, body] =
      github.mishaps.shift() ?? github.more?.(request.method, url, await text(request)) ?? answer(url);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  github.url = `http://127.0.0.1:${server.address().port}`;
  return github;
}

function serveGit(remote: Folder, { method, headers }, url: URL, input: Buffer, response): void {
  const env = {
    ...remote.env,
    GIT_PROJECT_ROOT: remote.dir,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "job",
    GIT_PROTOCOL: headers["git-protocol"],
    PATH_INFO: url.pathname.replace("/acme/app", ""),
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: method,
    CONTENT_TYPE: headers["content-type"],
    HTTP_CONTENT_ENCODING: headers["content-encoding"],
  };
  const { stdout } = spawnSync("git", ["http-backend"], { env, input });
  const end = stdout.indexOf("\r\n\r\n");
  const type = /^Content-Type: (.*)/m.exec(stdout.subarray(0, end).toString())?.[1] ?? "text/plain";
  response.writeHead(200, { "content-type": type }).end(stdout.subarray(end + 4));
}
