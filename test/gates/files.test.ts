import { symlinkSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/run/limits.ts";
import { gate } from "../support/gates.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const folderWith = (files) => sandbox().folder("work").write(files);

describe("file_exists", () => {
  test.each([
    [{ path: "a.txt" }, []],
    [{ path: "a.txt", min_bytes: "5" }, []],
    [{ path: "docs" }, []],
    [{ path: "docs", kind: "dir", min_bytes: 3 }, []],
    [{ path: "a.txt", min_bytes: 6 }, ["a.txt: is a file of 5 bytes, expected at least 6"]],
    [{ path: "docs", kind: "dir", min_bytes: 4 }, ["docs: is a folder of 3 bytes, expected at least 4"]],
    [{ path: "docs", min_bytes: 1 }, ["docs: is a folder, not a file"]],
    [{ path: "a.txt", kind: "dir" }, ["a.txt: is a file, not a folder"]],
    [{ path: "a.txt/b" }, ["a.txt/b: does not exist"]],
  ])("%j", async (keys, failures) => {
    const work = folderWith({ "a.txt": "hello", "docs/deep/b.md": "abc" });
    expect((await gate(work, "file_exists", keys)).failures).toEqual(failures);
  });

  test("names an absolute path from the workdir", async () => {
    const work = folderWith({});
    const { failures } = await gate(
      work,
      "file_exists",
      { path: "{{workdir}}/x/y" },
      { values: { workdir: work.dir } },
    );
    expect(failures).toEqual(["x/y: does not exist"]);
  });

  test.skipIf(WINDOWS)("a dangling link does not exist", async () => {
    const work = folderWith({});
    symlinkSync("nowhere", work.path("link"));
    expect((await gate(work, "file_exists", { path: "link" })).passed).toBe(false);
  });
});

describe("glob_count", () => {
  const files = { "a.txt": "", ".b.txt": "", "c.md": "", "sub/d.txt": "", "sub/e/f.txt": "", ".git/g.txt": "" };
  test.each([
    [{ pattern: "*.txt" }, 2],
    [{ pattern: "./**/*.txt" }, 4],
    [{ pattern: ["**/*.txt", "a.*", "!sub/e/**"] }, 3],
    [{ pattern: "{a,c}.*" }, 2],
    [{ pattern: "{a.txt,sub/d.txt}" }, 2],
    [{ pattern: "[a-c].??" }, 1],
    [{ pattern: "*", cwd: "sub" }, 1],
    [{ pattern: "sub/*", include_dirs: true }, 2],
    [{ pattern: "sub/**", include_dirs: true }, 3],
    [{ pattern: "../*.md", cwd: "sub" }, 1],
    [{ pattern: "sub" }, 0],
    [{ pattern: "absent/*" }, 0],
  ])("%j finds %i", async (keys, eq) => {
    expect((await gate(folderWith(files), "glob_count", { ...keys, eq })).failures).toEqual([]);
  });

  test.each([
    [{ pattern: "*.png" }, ["matches: 0 paths found, expected at least 1"]],
    [{ pattern: "*.png", max: 2 }, []],
    [{ pattern: "*.txt", max: 1 }, ["matches: 2 paths found, expected at most 1"]],
    [{ pattern: "*.txt", min: 3, max: 4 }, ["matches: 2 paths found, expected 3 to 4"]],
    [{ pattern: "*.txt", eq: 1 }, ["matches: 2 paths found, expected exactly 1"]],
    [{ pattern: "*", cwd: "absent", max: 0 }, ["absent: is not an existing folder"]],
  ])("bounds %j", async (keys, failures) => {
    expect((await gate(folderWith(files), "glob_count", keys)).failures).toEqual(failures);
  });

  test.skipIf(WINDOWS)("a value in a glob matches only itself, in a folder's name and in a file's", async () => {
    const box = sandbox();
    let count = 0;
    const name = fc.string({ unit: fc.constantFrom(..."ab*?[]{}()!+@,|^$\"' .-é#"), minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(name, async (value) => {
      const work = box
        .folder(`${count++}${value}`)
        .write({ [`${value}1.txt`]: "", "zz1.txt": "", [`${value}.md`]: "" });
      for (const pattern of ["{{workdir}}/{{v}}?.txt", "{{v}}.md", "**/{{v}}[0-9].txt", ["*.txt", "!{{v}}1*"]]) {
        const values = { workdir: work.dir, v: value };
        expect((await gate(work, "glob_count", { pattern, eq: 1 }, { values })).failures, `${pattern}`).toEqual([]);
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

describe("json_has_keys", () => {
  const data =
    '\ufeff{"n": 3,\r\n"s": "4", "no": null, "on": true, "list": [{"id": 1}], "deps": {"socket.io": "hush"}}';
  const check = (keys) => gate(folderWith({ "d.json": data }), "json_has_keys", { path: "d.json", ...keys });

  test("finds dotted keys, and compares numbers with their text", async () => {
    const equals = { n: "3.0", s: 4, on: "true", no: null, list: [{ id: "1" }] };
    const { failures, checks } = await check({ keys: ["list.0.id", "deps.socket.io", "no"], equals });
    expect(failures).toEqual([]);
    expect(checks).toHaveLength(7);
  });

  test("inherited names are not keys", async () => {
    const { failures } = await check({ keys: ["constructor", "s.length", "list.1"] });
    expect(failures).toEqual(["constructor", "s.length", "list.1"].map((key) => `d.json: ${key}: is missing`));
  });

  test.each([{ n: "" }, { on: 1 }, { no: "" }, { no: 0 }, { list: [] }, { n: "0x3" }])("%j differs", async (equals) => {
    expect((await check({ equals })).passed).toBe(false);
  });

  test("a wrong value is quoted only in the local output", async () => {
    const { checks, output } = await check({ equals: { "deps.socket.io": "2" } });
    expect(JSON.stringify(checks)).not.toContain("hush");
    expect(output).toBe('deps.socket.io is "hush", expected "2"');
  });

  test.each([
    ["hush", "is not valid JSON"],
    ['{\n"hush": 1,\n}', "is not valid JSON at line 3"],
    ["\n", "is empty, not JSON"],
    [Buffer.from("\ufeff{}", "utf16le"), "is not valid JSON; it is not UTF-8 text, so save it as UTF-8"],
  ])("a file that is not JSON is not quoted (%#)", async (content, note) => {
    const { failures } = await gate(folderWith({ "d.json": content }), "json_has_keys", { path: "d.json" });
    expect(failures).toEqual([`d.json: ${note}`]);
  });
});

describe("regex_in_file", () => {
  test.each([
    [{ pattern: "^one\\ntwo$", flags: "m" }, []],
    [{ pattern: "^one" }, []],
    [{ pattern: "ONE", flags: "gi", min_matches: 2 }, []],
    [{ pattern: "ONE" }, ["a.txt: matches 0 times, expected at least 1"]],
    [
      { pattern: "^two" },
      ["a.txt: matches 0 times, expected at least 1; without flags: m, ^ and $ match only at the ends of the file"],
    ],
    [{ pattern: "^three" }, ["a.txt: matches 0 times, expected at least 1"]],
    [{ pattern: "one", min_matches: 3 }, ["a.txt: matches 2 times, expected at least 3"]],
    [{ pattern: "one", path: "." }, [".: is a folder, not a file"]],
  ])("%j on a file with a BOM and CRLF", async (keys, failures) => {
    const work = folderWith({ "a.txt": "\ufeffone\r\ntwo\r\none\r\n" });
    expect((await gate(work, "regex_in_file", { path: "a.txt", ...keys })).failures).toEqual(failures);
  });

  test("a regex that backtracks without end, and a huge file, are past a limit", async () => {
    const work = folderWith({ "a.txt": `${"a".repeat(60)}!`, big: "" });
    truncateSync(work.path("big"), LIMITS.gateFileBytes + 1);
    const limit = { code: "LIMIT_EXCEEDED" };
    await expect(gate(work, "regex_in_file", { path: "a.txt", pattern: "(a+)+$" })).rejects.toMatchObject(limit);
    await expect(gate(work, "regex_in_file", { path: "big", pattern: "a" })).rejects.toMatchObject(limit);
  });
});

test("an accent saved as two characters is the same letter", async () => {
  const work = folderWith({ "a.json": '{"name": "cafe\u0301"}' });
  expect((await gate(work, "json_has_keys", { path: "a.json", equals: { name: "café" } })).failures).toEqual([]);
  expect((await gate(work, "regex_in_file", { path: "a.json", pattern: "café" })).failures).toEqual([]);
});

test.skipIf(WINDOWS)("no gate waits on a pipe", async () => {
  const work = folderWith({});
  work.exec("mkfifo", ["p.json"]);
  const gates = {
    regex_in_file: { path: "p.json", pattern: "a" },
    json_has_keys: { path: "p.json" },
    media_duration: { path: "p.json" },
    json_parses: {},
  };
  for (const [type, keys] of Object.entries(gates)) {
    const { failures } = await gate(work, type, keys, { report: { artifacts: ["p.json"] } });
    expect(failures).toEqual(["p.json: is a pipe, socket or device, not a file"]);
  }
});

describe("media_duration", () => {
  /** Two seconds of 8-bit mono at 8,000 Hz. */
  function wave() {
    const header = "52494646a43e000057415645666d74201000000001000100401f0000401f00000100080064617461803e0000";
    return Buffer.concat([Buffer.from(header, "hex"), Buffer.alloc(16_000, 128)]);
  }

  test.skipIf(lacks("ffprobe", "-version")).each([
    [{ min_s: 1.5, max_s: "2" }, []],
    [{ min_s: 3 }, ["-a.wav: lasts 2 s, expected at least 3"]],
    [{ max_s: 1 }, ["-a.wav: lasts 2 s, expected at most 1"]],
    [{ path: "b.wav" }, ["b.wav: ffprobe could not read a duration from it"]],
  ])("%j", async (keys, failures) => {
    const work = folderWith({ "-a.wav": wave(), "b.wav": "words" });
    expect((await gate(work, "media_duration", { path: "-a.wav", ...keys })).failures).toEqual(failures);
  });

  test.skipIf(WINDOWS)("without ffprobe it says what to install", async () => {
    const work = folderWith({ "a.wav": wave() });
    const { failures } = await gate(work.with({ PATH: work.dir }), "media_duration", { path: "a.wav" });
    expect(failures).toEqual(["a.wav: ffprobe was not found: install ffmpeg to use this gate"]);
  });
});
