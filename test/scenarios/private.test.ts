// A run's ref gets pushed. Whatever is typed, it holds no secret, no folder of this machine and no stray file's name.
import { expect, test } from "vitest";
import { failedItems, flow, SAID } from "../support/flows.ts";
import { type Folder, sandbox } from "../support/sandbox.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;

function wholeRef(repo: Folder, run: string): string {
  return repo.git("log", "-p", `tgp/runs/${run}`);
}

test("field fault: a quoted failure carries no .env value, token or machine path, wherever it is typed", () => {
  const repo = sandbox()
    .repo({ ".gitignore": ".env*\n", "api/index.js": "", "package.json": '{"name":"shop-front"}' })
    .write({
      ".env": '\uFEFFexport DB_PASSWORD="swordfish"\r\nAPP=shop-front\r\nMODE=production\r\nVERSION=1.20.3-rc.1\r\n',
      "api/.env.local": "PAYMENTS=q8Zr-44xT-nested # a comment\n",
    })
    .with({ MYSQL_PWD: "hunter2hunter2", SLACK_WEBHOOK_URL: "https://chat.example.com/hook/77" });
  const secrets = ["swordfish", "q8Zr-44xT-nested", TOKEN, "hunter2hunter2", "hook/77", repo.dir, repo.box.home];
  const typed = `at ${repo.dir}/a.js and ${repo.box.home}/.cache: swordfish q8Zr-44xT-nested https://${TOKEN}@example.com
    hunter2hunter2 https://chat.example.com/hook/77; shop-front production 1.20.3-rc.1`;
  const steps = flow({ one: [SAID, "manual"] }, { two: { skippable: true, gates: [SAID] } }, { three: [SAID] });
  const run = repo.start({ ...steps, params: { details: "" } }, "--title", typed, "--param", `details=${typed}`);
  const reply = repo.tgp("done", run, "one", "--result", typed, "--output", `key=${TOKEN}`).json;
  expect(reply.warnings).toContain("The output key holds a secret, which was masked.");
  for (const call of [
    ["approve", run, "one", "--note", typed],
    ["next", run],
    ["skip", run, "two", "--reason", typed],
    ["fail", run, "three", "--error", typed],
    ["abort", run, "--reason", typed],
  ]) {
    expect(repo.tgp(...call).json.error).toBeUndefined();
  }
  const stored = wholeRef(repo, run);
  expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
  expect(repo.events(run).find(({ report }) => report).report.result).toBe(
    "at <worktree>/a.js and <home folder>/.cache: *** *** https://***@example.com\n    *** ***; shop-front production 1.20.3-rc.1",
  );
});

test("a path in a param or an output is stored by its folder's name, and still leads a later gate to the file", () => {
  const repo = sandbox().repo();
  const home = repo.in(repo.box.home).write({ "in.txt": "x", "out.txt": "x" });
  const paths = ["{{source}}", "{{tasks.make.outputs.file}}", "{{tasks.make.outputs.page}}"];
  const steps = flow(
    { make: { outputs: ["file", "page"], gates: [SAID] } },
    { use: paths.map((path) => ({ type: "file_exists", path })) },
  );
  const run = repo.start({ ...steps, params: { source: "" } }, "--param", `source=${home.path("in.txt")}`);
  repo.done(run, "make", "--output", `file=${home.path("out.txt")}`, "--output", `page=${repo.path("README.md")}`);
  expect(repo.done(run, "use").json.state).toBe("done");
  expect(wholeRef(repo, run)).not.toContain(repo.box.dir);
});

test("a stray file that fails a gate is named to the agent, and not in the ref", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ work: ["diff_matches_claims", { type: "diff_size", max_files: 0 }] }));
  const reply = repo.write({ "salary-notes.txt": "x" }).done(run, "work");
  expect(failedItems(reply)).toEqual(["salary-notes.txt", "files"]);
  expect(reply.json.instruction).toContain("salary-notes.txt: added, but not claimed");
  repo.write({ ".git/tgp": null });
  expect(repo.tgp("next", run).json.tasks[0].last_gate.map(({ detail }) => detail)).toEqual([
    "salary-notes.txt: added, but not claimed",
    "files: 1 changed, at most 0 allowed (salary-notes.txt)",
  ]);
  expect(repo.write({ "salary-notes.txt": null }).done(run, "work").json.state).toBe("done");
  expect(wholeRef(repo, run)).not.toContain("salary");
});

test("no gate reads an artifact outside the project, by its path or through a link", () => {
  const repo = sandbox().repo();
  repo.write({ "../outside.json": "CANARY-4711 more" }).exec("ln", ["-s", "../outside.json", "link.json"]);
  const run = repo.start(flow({ work: ["artifacts_exist", "files_non_empty", "json_parses"] }));
  const paths = ["--artifact", "../outside.json", "--changed", "../outside.json"];
  const reply = repo.done(run, "work", ...paths);
  expect(reply.json.report.gate_results.slice(0, 3).map(({ detail }) => detail)).toEqual(
    Array(3).fill("../outside.json: lies outside the workdir"),
  );
  expect(reply.json.warnings).toEqual(["Outside the workdir, so this run does not cover: ../outside.json."]);
  expect(repo.done(run, "work", "--artifact", "link.json").stdout).not.toContain("CANARY");
});

test.each(["api/.env", "api/v1/prod.env", "döcs/.ENV"])(
  "the values of %s are masked when it is the only such file",
  (path) => {
    const repo = sandbox()
      .repo({ ".gitignore": "*.env\n.ENV\n", "api/v1/index.js": "", "döcs/a.md": "" })
      .write({ [path]: "DB_PASSWORD=swordfish\n" });
    const run = repo.start(flow({ one: [SAID] }));
    repo.tgp("done", run, "one", "--result", "It was swordfish");
    expect(repo.events(run).find(({ report }) => report).report.result).toBe("It was ***");
  },
);
