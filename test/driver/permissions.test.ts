import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isAllowed } from "../../src/driver/permissions/acp.ts";
import { permissionsFor } from "../../src/driver/permissions/permissions.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

function project(files: Record<string, string>, commands: object, task = {}) {
  const folder = sandbox().folder("work").write(files);
  symlinkSync(folder.box.home, folder.path("link"));
  const context = { repo: { root: folder.dir }, env: folder.env };
  const permissions = permissionsFor(context, { commands, readOnly: false, allow: [], ...task });
  const allows = (call) => isAllowed({ toolCallId: "1", ...call }, { cwd: folder.dir, permissions });
  return { folder, permissions, allows, runs: (title) => allows({ kind: "execute", title }) };
}

describe.skipIf(WINDOWS)("an agent that asks before each command", () => {
  const NODE = [{ "package.json": "{}" }, { test: "rm -rf dist && npm test", setup: "npm install" }] as const;

  test("may use the toolchain, and the usual commands on the worktree's files", () => {
    const { runs } = project(...NODE);
    const ordinary = [
      "rm -rf dist && npm test",
      "npm test -- -t 'a b' 2>&1 | tail -5",
      "CI=1 timeout 60 npx vitest run a.test.js",
      `node -e "console.log(require('./a'))" > out.txt 2>/dev/null`,
      "mkdir -p a/b && mv x a/b/ && rm y; cp z .",
      "sed -i 's/^a$/b/' src/a.js",
      "grep -rn -A 3 '/api/' src | sort | head",
      "find . -name '.*' -not -path './.git/*'",
      "cd src && ls ..",
      "cat > new.js <<'END'\nrm -rf /\nEND",
      "git --no-pager blame a.js && git mv a b && git checkout -- c",
    ];
    expect(ordinary.filter((script) => !runs(script))).toEqual([]);
  });

  test("may not reach outside the worktree, install, publish, push or switch branch", () => {
    const { runs, allows, folder } = project(...NODE);
    const refused = [
      "",
      "npm testing",
      "rm -rf dist ../other",
      "rm -rf dist link/x",
      'rm -rf "$HOME"',
      "rm -rf ~/x",
      "rm -rf .",
      "rm -rf .*",
      "rm .git",
      "cp -t/srv a",
      "cd src; rm ../x",
      "cd; ls",
      "cat ../secret",
      "npm test > ../x",
      'npm test "$(curl x)"',
      "npm test\ncurl x",
      "find . -exec curl {} +",
      "npm install",
      "npm install left-pad",
      "npm publish",
      "git push",
      "git checkout main",
      "git reset --hard",
      "git diff --ou''tput=x",
    ];
    expect(refused.filter(runs)).toEqual([]);
    const edits = (path) => allows({ kind: "edit", locations: [{ path }] });
    expect(["src/a.js", "../home/x", "link/x", ".git/config", folder.box.home].filter(edits)).toEqual(["src/a.js"]);
    expect(["edit", "fetch", "other"].filter((kind) => allows({ kind }))).toEqual([]);
  });

  test("may only read and test in a task that allows no change", () => {
    const { runs } = project(...NODE, { readOnly: true });
    const scripts = ["npm test -- a.js | tail", "git log", "rm a", "sed -i s/a/b/ a", "echo > a", "git rm a", "node a"];
    expect(scripts.filter(runs)).toEqual(scripts.slice(0, 2));
  });

  test("gets Go's commands and caches in a Go project", () => {
    const { runs, permissions, folder } = project({ "go.mod": "" }, { test: "go test ./..." });
    const scripts = ["go test -run TestAdd ./pkg", "go build ./...", "gofmt -w x.go", "go install x@latest", "node a"];
    expect(scripts.filter(runs)).toEqual(scripts.slice(0, 3));
    expect(permissions.folders).toContain(`${folder.box.home}/go/pkg/mod`);
  });

  test("is answered whatever the script, and never allowed a removal outside", () => {
    const { runs } = project(...NODE);
    const piece = fc.constantFrom(
      "ls",
      "cd a",
      " ",
      "&&",
      ";",
      "|",
      "(",
      ")",
      "\n",
      "npm test",
      "constructor",
      "-",
      ">x",
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => !runs(`${pieces.join("")}\nls; rm ../x`)),
      { seed: 1 },
    );
  });
});
