import fc from "fast-check";
import { expect, test } from "vitest";
import { CostLimit } from "../../src/driver/limits.ts";
import { readReply } from "../../src/driver/reply.ts";
import { parseConfig } from "../../src/workflow/parse/config.ts";
import { block } from "../support/driven.ts";

const VERDICT = '{"approved":true}';

test.each([
  ["a block at the end", `Fine.\n\n${block({ approved: true })}\n`, "Fine.", VERDICT],
  ["text after it", `Fine.\n${block({ approved: true })}\nAnything else?`, "Fine.\nAnything else?", VERDICT],
  ["no language, CRLF and a BOM", `\uFEFFFine.\r\n\`\`\`\r\n${VERDICT}\r\n\`\`\`\r\n`, "Fine.", VERDICT],
  ["a fence left open", `Fine.\n\`\`\`JSON\n${VERDICT}`, "Fine.", VERDICT],
  ["bare JSON", '{"result":"Fine.","approved":true}', "Fine.", '{"result":"Fine.","approved":true}'],
  ["keys left null", `Fine.\n${block({ approved: true, cannot: null })}`, "Fine.", VERDICT],
  ["broken JSON, for the engine to refuse", 'Fine.\n```json\n{"approved": yes}\n```', "Fine.", '{"approved": yes}'],
  [
    "the last of two",
    `${block({ approved: false })}\n${block({ approved: true })}`,
    block({ approved: false }),
    VERDICT,
  ],
])("a report is read with %s", (_, message, result, report) => {
  expect(readReply(message)).toEqual({ kind: "report", result, report });
});

test.each([
  `The config is now:\n${block({ port: 80 })}`,
  `The API answers:\n${block({ result: 5 })}`,
  `The tests print:\n${block({ passed: 3, failed: 0, skip: 1 })}`,
  `It takes:\n${block({ approved: true, by: "x" })}\nand stores it.`,
  `\`\`\`\`md\n${block({ cannot: "quoted" })}\n\`\`\`\``,
])("an example stays part of the result: %j", (message) => {
  expect(readReply(message)).toEqual({ kind: "report", result: message });
});

test("any message is read, and a block after any prose is found", () => {
  const piece = fc.oneof(fc.string(), fc.json(), fc.constantFrom("```", "```json", "~~~", '{"cannot":', "\r", VERDICT));
  const prose = fc.array(fc.string().filter((line) => !/```|~~~/.test(line))).map((lines) => lines.join("\n"));
  const property = fc.property(fc.array(piece), prose, (pieces, text) => {
    expect(["report", "cannot", "skip"]).toContain(readReply(pieces.join("\n")).kind);
    expect(readReply(`${text}\n${block({ approved: true })}`)).toEqual({
      kind: "report",
      result: text.trim(),
      report: VERDICT,
    });
  });
  fc.assert(property, { seed: 13, numRuns: 500 });
});

test("turns under way together are never lent more than is left", () => {
  const limit = new CostLimit(12, 3);
  const shares = [limit.lend(), limit.lend(), limit.lend()];
  limit.settle(shares[0], 1);
  expect([...shares, limit.lend()]).toEqual([4, 4, 4, 3]);
  limit.settle(3, 3);
  expect(() => limit.lend()).toThrow("$12 is spent");
});

test.each([
  ["agents: { mine: { model: x } }", 'Give "mine" one of'],
  ["agents: { mine: { command: [a], acp: [b] } }", 'Give "mine" one of'],
  ["agents: { mine: { command: node agent.js } }", '"command" must be a list'],
  ["agent: cluade", 'Did you mean "claude"?'],
])("the config refuses %s", (text, complaint) => {
  expect(() => parseConfig(text, "config.yaml")).toThrow(complaint);
});
