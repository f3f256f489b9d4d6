import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { fetchRefs, listRemoteRefs, pushRefs } from "../../src/git/remote.ts";
import { discover } from "../../src/git/repository.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const open = (folder) => discover(folder.dir, folder.env).repo;
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error.toJSON(),
  );

async function serve(handler) {
  const server = createServer(handler);
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { server, host: `127.0.0.1:${server.address().port}` };
}

test("a relative URL is reached from a worktree in another folder", async () => {
  const box = sandbox();
  const repo = box.repo();
  box.remoteFor(repo);
  repo.git("remote", "set-url", "origin", "../origin.git");
  const far = box.folder("far/away");
  repo.git("worktree", "add", "-q", "-b", "topic", far.dir);
  const tip = far.commit("topic");

  expect(await pushRefs(open(far), "origin", ["HEAD:refs/heads/topic"])).toEqual(new Map());
  for (const remote of ["origin", "../../origin.git"]) {
    expect([...(await listRemoteRefs(open(far), remote, ["topic"]))]).toEqual([["refs/heads/topic", tip]]);
  }
});

test("a fetch writes only the ref that was named, whatever the user's config asks for", async () => {
  const box = sandbox();
  const theirs = box.repo();
  const remote = box.remoteFor(theirs);
  const ours = box.clone(remote, "ours");
  const tip = theirs.commit("second");
  theirs.git("tag", "-am", "v1", "v1");
  theirs.git("push", "-q", "origin", "main", "v1");
  ours.git("config", "fetch.prune", "true");
  ours.git("config", "fetch.pruneTags", "true");
  ours.git("tag", "mine");
  ours.git("update-ref", "refs/tgp/seen/gone", "HEAD");
  const before = ours.git("for-each-ref").split("\n");

  await fetchRefs(open(ours), "origin", ["+refs/heads/*:refs/tgp/seen/*"]);

  expect(ours.git("for-each-ref").split("\n")).toEqual([...before, `${tip} commit\trefs/tgp/seen/main`]);
  expect(ours.has(".git/FETCH_HEAD")).toBe(false);
});

test("a push runs no pre-push hook, sends no tag, and names the refs that were turned down", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remoteFor(repo);
  const first = repo.git("rev-parse", "HEAD");
  const second = repo.commit("second");
  repo.git("tag", "-am", "v1", "v1");
  repo.git("config", "push.followTags", "true");
  repo.write({ ".git/hooks/pre-push": "#!/bin/sh\nexit 1\n" }, 0o755);

  expect(await pushRefs(open(repo), "origin", [`${second}:refs/tgp/a`])).toEqual(new Map());
  const refused = await pushRefs(open(repo), "origin", [`${first}:refs/tgp/a`, `${first}:refs/tgp/b`]);

  expect([...refused.keys()]).toEqual(["refs/tgp/a"]);
  expect(await listRemoteRefs(open(repo), "origin", ["tgp/*"])).toEqual(
    new Map([
      ["refs/tgp/a", second],
      ["refs/tgp/b", first],
    ]),
  );
  expect(remote.git("tag")).toBe("");
});

test.skipIf(WINDOWS)("the user's ssh command and config variables reach git, and ssh may not prompt", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remoteFor(repo);
  repo.write({ ssh: '#!/bin/sh\necho "$SSH_ASKPASS_REQUIRE" > asked\nexec sh -c "$2"\n' }, 0o755);
  const user = repo.with({
    GIT_SSH_COMMAND: repo.path("ssh"),
    GIT_SSH_VARIANT: "simple",
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `url.standin:${remote.dir}.insteadOf`,
    GIT_CONFIG_VALUE_0: "short",
    GIT_CONFIG_PARAMETERS: "'credential.helper'=''",
    EDITOR: "vi",
  });

  expect([...(await listRemoteRefs(open(user), "short", ["main"])).keys()]).toEqual(["refs/heads/main"]);
  expect(repo.read("asked")).toBe("force\n");
});

test.skipIf(WINDOWS)("a remote that wants a password fails at once, unless the user's askpass answers", async () => {
  const repo = sandbox().repo();
  const offered = [];
  const { host } = await serve((request, response) => {
    offered.push(request.headers.authorization);
    response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
  });

  const error = await failure(fetchRefs(open(repo), `http://${host}/r.git`, ["main"]));
  expect(error.message).toContain("terminal prompts disabled");
  expect(error.hint).toContain("credential helper");

  repo.write({ askpass: "#!/bin/sh\necho word\n" }, 0o755);
  await failure(fetchRefs(open(repo.with({ GIT_ASKPASS: repo.path("askpass") })), `http://${host}/r.git`, ["main"]));
  expect(offered).toContain(`Basic ${btoa("word:word")}`);
});

test("a silent remote is given up on", async () => {
  const repo = sandbox().repo().with({ TGP_REMOTE_TIMEOUT: "0.3" });
  const { host } = await serve(() => {});
  const error = await failure(fetchRefs(open(repo), `http://${host}/r.git`, ["main"]));
  expect(error).toMatchObject({ code: "REMOTE_FAILED", message: expect.stringContaining("said nothing for 0.3 s") });
});

test.each(["me:p4ssw0rd", "p4ssw0rd"])("the error for a closed port shows no secret of %s@", async (user) => {
  const repo = sandbox().repo();
  const { server, host } = await serve(() => {});
  await new Promise((closed) => server.close(closed));
  const error = await failure(pushRefs(open(repo), `http://${user}@${host}/r.git`, ["HEAD:refs/tgp/a"]));
  expect(error.message).toContain(`***@${host}`);
  expect(JSON.stringify(error)).not.toContain("p4ssw0rd");
});

test("a remote's name cannot be an option", async () => {
  expect((await failure(fetchRefs(open(sandbox().repo()), "--all", ["main"]))).code).toBe("USAGE");
});
