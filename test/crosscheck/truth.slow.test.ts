// Projects whose true answer is known, under several shapes of command. The report is that answer, or says `unverified`.
import fc from "fast-check";
import { expect, test } from "vitest";
import { proving, scripts } from "../support/proving.ts";
import { lacks, testTool } from "../support/tools.ts";

const CASES = Number(process.env.TGP_TEST_CASES ?? 4);
const MOCHA = testTool("../js/node_modules/.bin/mocha");
const each = (script) => `for p in a b; do (cd $p && ${script}) || exit 1; done`;
const SHAPES = {
  "one runner": "node --test a/test/x.js b/test/x.js",
  "a chain": "node --test a/test/x.js && node --test b/test/x.js",
  "a workspace": each("node --test"),
  "a bail flag": `${MOCHA} --bail a/test b/test`,
  "a build step": `mkdir -p dist && cp a/code.js dist/a.js && cp b/code.js dist/b.js && ${each("node --test")}`,
};

// What the code makes a test do, on the old side and the new, and what the change does to that test.
const act = fc.constantFrom("pass", "pass", "pass", "pass", "fail", "fail", "skip", "crash");
const one = fc.record({ old: act, new: act, edit: fc.constantFrom("kept", "kept", "added", "added", "gutted") });
const loads = fc.constantFrom(true, true, true, true, true, true, true, false);
const file = fc.record({
  tests: fc.array(one, { minLength: 1, maxLength: 3 }),
  loads: fc.record({ old: loads, new: loads }),
});
const project = fc.record({ a: file, b: file });

function filesOf(folders, side, shape) {
  return Object.fromEntries(
    Object.entries(folders).flatMap(([folder, { tests, loads }]) => {
      const acts = JSON.stringify(tests.map((test) => test[side]));
      const declare = (test, number) => {
        const body = test.edit === "gutted" && side === "new" ? "" : `act(${number})`;
        const skips = body ? `(acts[${number}] === "skip" ? t.skip : t)` : "t";
        return test.edit === "added" && side === "old" ? "" : `${skips}("${folder}${number}", () => { ${body} });\n`;
      };
      const head = `const t = globalThis.it ?? require("node:test");
const acts = require("${shape === "a build step" ? `../../dist/${folder}.js` : "../code.js"}");
const act = (n) => (acts[n] === "crash" ? process.kill(process.pid, "SIGKILL") : require("node:assert").equal(acts[n], "pass"));
t("${folder} loads", () => {});\n`;
      return [
        [
          `${folder}/code.js`,
          `${loads[side] ? "" : 'throw new Error("no");\n'}module.exports = ${acts}; // ${side}\nexports.${side} = 1;\n`,
        ],
        [`${folder}/test/x.js`, head + tests.map(declare).join("")],
      ];
    }),
  );
}

/** What is so of each test, whatever a runner gets to see. */
function truthOf(folders) {
  const red = (word) => word === "fail" || word === "crash";
  const truth = { mayProve: [], proves: [], broken: [], isFine: true };
  for (const [folder, { tests, loads }] of Object.entries(folders)) {
    truth.isFine &&= loads.new;
    if (!loads.old && loads.new) truth.mayProve.push(`${folder} loads`);
    for (const [number, { edit, ...test }] of loads.new ? tests.entries() : []) {
      const name = `${folder}${number}`;
      const now = edit === "gutted" ? "pass" : test.new;
      const failedBefore = edit !== "added" && loads.old && red(test.old);
      if (now === "pass" && (!loads.old || (edit !== "gutted" && red(test.old)))) truth.mayProve.push(name);
      if (now === "pass" && loads.old && edit !== "gutted" && red(test.old)) truth.proves.push(name);
      if (red(now) && !failedBefore) truth.broken.push(name);
      const isSilenced =
        loads.old &&
        test.old !== "skip" &&
        ((edit === "gutted" && red(test.new)) || (edit === "kept" && now === "skip"));
      truth.isFine &&= !isSilenced && !(red(now) && !failedBefore);
    }
  }
  return truth;
}

test.for(Object.keys(SHAPES))(
  "under %s, there is no false proof and no false pass",
  { timeout: CASES * 120_000 },
  (shape, { skip }) => {
    skip(shape === "a bail flag" && lacks(MOCHA));
    const seed = Object.keys(SHAPES).indexOf(shape) + Number(process.env.TGP_TEST_SEED ?? 1);
    const check = (folders) => {
      const report = proving({ ...scripts({}), ...filesOf(folders, "old", shape) }, SHAPES[shape]).prove(
        filesOf(folders, "new", shape),
      );
      const truth = truthOf(folders);
      const said = JSON.stringify([report.found, report.concerns?.map(({ note }) => note), report.error]);
      if (report.error)
        return void expect([report.error.code, truth.isFine], said).toEqual(["TESTS_CANNOT_RUN", false]);
      expect(truth.mayProve, said).toEqual(expect.arrayContaining(report.proved));
      if (!truth.isFine) expect(report.ok, said).toBe(false);
      const names = report.broken.filter((name) => /^[ab]\d$/.test(name));
      expect(truth.broken, said).toEqual(expect.arrayContaining(names));
      if (report.concerns.some(({ kind }) => kind === "unverified")) return;
      expect(names.toSorted(), said).toEqual(truth.broken);
      expect(report.proved, said).toEqual(expect.arrayContaining(truth.proves));
      // To gut a test is a concern even where its old version still passes.
      const isGutted = Object.values(folders).some(({ tests }) => tests.some(({ edit }) => edit === "gutted"));
      if (truth.isFine && !isGutted) expect(report.ok, said).toBe(true);
    };
    fc.assert(fc.property(project, check), { seed, numRuns: CASES, endOnFailure: true });
  },
);
