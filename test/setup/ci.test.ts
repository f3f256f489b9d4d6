import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { discover } from "../../src/git/repository.ts";
import { ownSource } from "../../src/setup/init/own-source.ts";
import { sandbox } from "../support/sandbox.ts";

const JOB = ".github/workflows/tgp.yml";
const released = (kind: string) => readFileSync(join(import.meta.dirname, `released/${kind}-job.txt`), "utf8");

test("field fault: the job names the tgp that wrote it, since a fork's pull request gets no variables", () => {
  const repo = sandbox().repo({ "vendor/tgp.tgz": "a tarball" });
  const from = (resolved: string | undefined, remote?: string) => {
    repo.write({
      "node_modules/.package-lock.json": JSON.stringify({ packages: { "node_modules/tgp": { resolved } } }),
      "node_modules/tgp/dist/built-from.json": JSON.stringify({ remote, commit: "0a1b", unpushed: false }),
    });
    return ownSource(discover(repo.dir, repo.env).repo, repo.path("node_modules/tgp"))?.spec;
  };
  const HTTPS = "git+https://example.com/acme/tgp.git#0a1b";
  expect(from("git+ssh://git@example.com/acme/tgp.git#0a1b")).toBe(HTTPS);
  expect(from("https://me:secret@example.com/tgp.tgz", "https://example.com/other")).toBe(
    "https://example.com/tgp.tgz",
  );
  expect(from("file:vendor/tgp.tgz")).toBe(`blob:${repo.git("rev-parse", "HEAD:vendor/tgp.tgz")}`);
  for (const remote of [
    "git@example.com:acme/tgp.git",
    "ssh://git@example.com:22/acme/tgp.git",
    "https://secret@example.com/acme/tgp.git",
  ]) {
    expect(from("file:../tgp.tgz", remote)).toBe(HTTPS);
  }
  expect(from(undefined)).toBeUndefined();
  expect(from(undefined, "https://example.com/' }} $(x)")).toBeUndefined();
});

test("an unedited job follows this release and the config, and an edited one is left alone", () => {
  const pipeline = (job: string) => `stages: [build]\ninclude: other.yml\n\n${job}\nlast:\n  script: [make]\n`;
  const repo = sandbox().repo({
    [JOB]: released("github").replaceAll("\n", "\r\n"),
    ".gitlab-ci.yml": pipeline(released("gitlab").replace("tgp-verify:\n", "$&  stage: build\n")),
  });
  expect(repo.tgp("init").json.notes.join()).toContain("merge_request_event");
  const github = () => parse(repo.read(JOB));
  expect(github().on.pull_request.types).toContain("edited");
  expect(github().permissions).toEqual({ contents: "read" });
  expect(repo.read(JOB)).not.toMatch(/[^\r]\n|token/);
  expect(parse(repo.read(".gitlab-ci.yml"))).toMatchObject({
    "tgp-verify": { stage: "build", script: [expect.stringContaining("--allow-git")] },
    last: { script: ["make"] },
  });

  repo.write({ ".tgp/config.yaml": "forge_reviews: true\n" });
  expect(repo.tgp("init").json.changed.map(({ path }) => path)).toEqual([
    ".tgp/config.yaml",
    JOB,
    ".github/workflows/tgp-review.yml",
  ]);
  expect(github().permissions).toEqual({ contents: "read", "pull-requests": "read" });
  expect(repo.tgp("init", "--ci", "github").json.changed).toEqual([]);

  const edited = released("github").replace("ubuntu-latest", "self-hosted");
  const { changed, notes } = repo.write({ [JOB]: edited }).tgp("init", "--ci", "github").json;
  expect(changed).toEqual([]);
  expect(notes.join()).toContain("--token-file");
});
