// An agent's work is often half done. Whatever the text, reading it must not throw.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { crossInline, sameProgram } from "../../../src/crosscheck/syntax/index.ts";
import { mutatedFiles, planDetails, planMutants, planRemoved } from "../../../src/crosscheck/syntax/mutants.ts";
import { riskyNameChanges } from "../../../src/crosscheck/syntax/names.ts";
import { parse } from "../../../src/crosscheck/syntax/parse.ts";
import { bentCode, loosenedChecks } from "../../../src/crosscheck/syntax/review.ts";

const cuts = fc.array(fc.tuple(fc.nat(), fc.nat(40)), { minLength: 1, maxLength: 4 });

test.each(["switch.js", "switch.py", "switch.go.txt", "switch.rs.txt", "switch.java.txt"])(
  "%s, cut up",
  async (name) => {
    const [path, before] = [name.replace(".txt", ""), readFileSync(`src/crosscheck/syntax/switches/${name}`, "utf8")];
    const property = fc.asyncProperty(cuts, fc.boolean(), async (places, isTest) => {
      const after = places.reduce(
        (text, [at, length]) => text.slice(0, at % text.length) + text.slice((at % text.length) + length),
        before,
      );
      const [old, current] = [await parse(path, before), await parse(path, after)].map((source) =>
        source ? [source] : [],
      );
      const { mutants, spares } = planMutants(old, current);
      for (const find of [planRemoved, riskyNameChanges]) find(old, current, () => []);
      await sameProgram(path, before, after);
      for (const check of [loosenedChecks, bentCode]) await check([{ path, isTest, before, after }]);
      expect(await crossInline(path, after, after)).toBe(after);
      // The switch never spoils code that was sound.
      const written = [[...mutants, ...spares], planDetails(old, current).mutants].flatMap((all) => [
        ...mutatedFiles(all),
      ]);
      for (const [, text] of current[0].errors.length === 0 ? written : [])
        expect((await parse(path, text))?.errors.map((error) => error.text)).toEqual([]);
    });
    await fc.assert(property, { seed: 22, numRuns: 15 });
  },
);
