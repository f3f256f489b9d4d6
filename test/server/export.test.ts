import { expect, test } from "vitest";
import { TOKEN } from "../support/canvas.ts";
import { flow, node, SAID } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

// The words are split, so that they are in the output and not in the workflow.
const NOISY = node('console.log("printed" + " by the gate"); process.exit(require("fs").existsSync("b.txt") ? 0 : 1)');
const WORKFLOW = {
  ...flow({
    build: { description: "Work in {{workdir}}, {{scratch}} and {{tgp_home}} on {{run_id}}.", gates: [NOISY] },
  }),
  params: { scratch: "{{tmp}}/scratch" },
};

function exported(config: string) {
  const box = sandbox();
  const repo = box.repo({ ".tgp/config.yaml": config }).with({ TGP_TOKEN: TOKEN });
  const run = repo.start(WORKFLOW);
  repo.write({ "a.txt": "content of a file\n" }).done(run, "build");
  repo.write({ "b.txt": "" }).done(run, "build");
  expect(repo.tgp("export", "-o", "../run.html").json).toMatchObject({
    ok: true,
    run_id: run,
    file: repo.path("../run.html"),
  });
  return { box, repo, run, html: repo.read("../run.html") };
}

test("an export holds what the ref holds: no log, file content, token or path of this machine", () => {
  const { box, run, html } = exported("share_logs: false\n");
  for (const local of ["printed by the gate", "content of a file", TOKEN, box.dir]) expect(html).not.toContain(local);
  expect(html).toContain(`Work in {{workdir}}, {{tmp}}/scratch and {{tgp_home}} on ${run}.`);
  expect(html).toContain('"path":"a.txt"');
});

test("logs that the project shares are in it", () => {
  expect(exported("share_logs: true\n").html).toContain("printed by the gate");
});

test("a later recheck lists what it changed, and not what an earlier one did", () => {
  const repo = sandbox().repo({ "a.txt": "first\n" });
  const run = repo.start(flow({ build: { gates: [node("0")] } }));
  repo.write({ "a.txt": "second\n" }).done(run, "build");
  repo.write({ "b.txt": "added\n" }).tgp("recheck", run);
  expect(repo.tgp("approve", run, "recheck").json.state).toBe("done");
  expect(repo.write({ "b.txt": null }).tgp("recheck", run).json.state).toBe("done");
  repo.tgp("export", "-o", "../run.html");
  const { diffs } = JSON.parse(/id="exported">(.*?)<\/script>/.exec(repo.read("../run.html"))[1]);
  expect(diffs.recheck.files).toMatchObject([{ path: "b.txt", status: "deleted" }]);
});

test("it needs a file that can be written", () => {
  const repo = sandbox().repo();
  repo.start(WORKFLOW);
  expect(repo.tgp("export").code).toBe(2);
  expect(repo.tgp("export", "-o", ".git").json.error.message).toContain("cannot be written");
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("it replaces only its own earlier export unless forced, and - is stdout", () => {
  const repo = sandbox().repo();
  repo.start(WORKFLOW);
  expect(repo.tgp("export", "-o", "README.md").json.error.hint).toContain("--force");
  expect(repo.tgp("export", "-o", "-").stdout).toMatch(/^<!doctype html>[\s\S]*<\/html>\n$/);
  expect(repo.git("status", "--porcelain")).toBe("");
  for (const flags of [["--force"], []]) expect(repo.tgp("export", "-o", "README.md", ...flags).code).toBe(0);
  repo.start(WORKFLOW);
  expect(repo.tgp("export", "-o", "README.md").code).toBe(2);
});

test("a list's export has a frame for each commit, and grows no faster than the list", () => {
  const repo = sandbox().repo(Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`src/${n}`, ""])));
  const each = { for_each: { files: "src/*" }, auto: true, gates: [{ type: "file_exists", path: "{{item}}" }] };
  const run = repo.start(flow({ first: [SAID] }, { each }));
  expect(repo.done(run, "first").json.state).toBe("done");
  repo.tgp("export", "-o", "../run.html");
  const { frames, tasks } = JSON.parse(/id="exported">(.*?)<\/script>/.exec(repo.read("../run.html"))[1]);
  expect(frames.map(({ progress }) => progress.completed)).toEqual(Array.from({ length: 42 }, (_, n) => n));
  expect(tasks.length).toBeLessThan(4 * 41);
});
