import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { jobText, REVIEW_JOB } from "../../src/setup/init/ci-files.ts";
import { packed } from "../support/packed.ts";
import { landed, project } from "../support/project.ts";
import { PACKAGE, sandbox, WINDOWS } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

const ACTIONLINT = testTool("actionlint");
const NO_ACTIONLINT = lacks(ACTIONLINT);
const ACTION = ".github/actions/verify/action.yml";
const GENERATED = [undefined, "git+https://example.com/tgp.git#0a1b", "blob:0a1b"]
  .flatMap((source) => [false, true].map((asksForge) => jobText("github", { source, asksForge })))
  .concat(REVIEW_JOB);
const read = (path: string) => readFileSync(join(PACKAGE, path), "utf8");

test.skipIf(NO_ACTIONLINT)("actionlint accepts each generated workflow, the one in the manual, and tgp's own", () => {
  const own = existsSync(join(PACKAGE, ".github/workflows")) ? readdirSync(join(PACKAGE, ".github/workflows")) : [];
  const documented = read("docs/examples/github-action.yml");
  const repo = sandbox().repo({
    ...Object.fromEntries(own.map((name) => [`.github/workflows/own-${name}`, read(`.github/workflows/${name}`)])),
    ...Object.fromEntries(GENERATED.map((text, index) => [`.github/workflows/generated-${index}.yml`, text])),
    [ACTION]: read(ACTION),
    ".github/workflows/fix-issues.yml": read("docs/examples/fix-issues.yml"),
    ".github/workflows/documented.yml": documented.replace(/uses: <.*/, "uses: ./.github/actions/verify"),
  });
  expect(repo.exec(ACTIONLINT, [])).toMatchObject({ code: 0, stdout: "" });
});

test("the GitLab example is the job that init writes", async () => {
  await expect(jobText("gitlab")).toMatchFileSnapshot(join(PACKAGE, "docs/examples/gitlab-ci.yml"));
});

describe.skipIf(WINDOWS)("the jobs' scripts", () => {
  test("refuse to run without a source, and otherwise install tgp outside the checkout and verify", () => {
    const { box, repo } = project();
    landed(repo, { "a.txt": "run\n" });
    const packing = packed(box);

    const scripts = [
      parse(jobText("github")).jobs.verify.steps.at(-1).run,
      parse(jobText("gitlab"))["tgp-verify"].script[0],
    ];
    const ci = repo.with({
      TGP_SOURCE: packing.path("tgp.tgz"),
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
    });
    for (const script of scripts) {
      expect(repo.exec("bash", ["-ec", script])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("TGP_SOURCE"),
      });
      expect(ci.exec("bash", ["-ec", script])).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("Verified: 1 path"),
      });
    }
    expect(repo.git("status", "--porcelain")).toBe("");

    // As a dependency from a tarball in the project, the job needs no variable, and a change cannot swap the tarball.
    const own = box.repo({ "package.json": "{}\n", ".gitignore": "node_modules\n" }, "own").with(ci.env);
    cpSync(packing.path("tgp.tgz"), own.path("vendor/tgp.tgz"));
    own.exec("npm", ["install", "--save-dev", "./vendor/tgp.tgz"]);
    expect(own.exec(process.execPath, ["node_modules/tgp/bin/tgp.js", "init", "--ci", "github"])).toMatchObject({
      code: 0,
    });
    own.git("config", "core.hooksPath", "none");
    own.commit("Adopt");
    own.git("switch", "-qc", "topic");
    own.write({ "vendor/tgp.tgz": "another" }).commit("Swap");
    const { env, run } = parse(own.read(".github/workflows/tgp.yml")).jobs.verify.steps.at(-1);
    const job = own.with({ TGP_SOURCE: /'(.+)'/.exec(env.TGP_SOURCE)[1] }).exec("bash", ["-ec", run]);
    expect(job).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("vendor/tgp.tgz was changed outside any run"),
    });
  });

  test("the action builds its own copy, and passes its inputs as words", () => {
    const { box, repo } = project();
    landed(repo, { "a.txt": "run\n" }, "tested");
    const copy = box.folder("action");
    for (const part of [".github", "bin", "src", "workflows", "build.mjs", "package.json", "tsconfig.json"]) {
      cpSync(join(PACKAGE, part), copy.path(part), { recursive: true });
    }
    symlinkSync(join(PACKAGE, "node_modules"), copy.path("node_modules"));
    const [build, verify] = parse(read(ACTION)).runs.steps;
    const step = ({ run }, env = {}) =>
      repo.with({ GITHUB_ACTION_PATH: copy.path(".github/actions/verify"), ...env }).exec("bash", ["-ec", run]);

    expect(step(build).code).toBe(0);
    expect(step(verify, { INPUT_RERUN: "true" })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("run again"),
    });
    expect(step(verify, { INPUT_BASE: "$(touch made) x" }).stdout).toContain("no commit $(touch made) x");
    expect(step(verify, { INPUT_RERUN: "yes" }).code).toBe(2);
  });
});
