// The demo's project: a shop's cart with one real bug, and the edits that the scripted agent makes to it.

const cart = (line: string): string => `/** The price of a cart, in cents. */
exports.total = (items) => {
  let sum = 0;
  for (const { price, quantity } of items) ${line}
  return sum;
};
`;

const test = (name: string, items: string, expected: number): string => `const assert = require("node:assert");
const { test } = require("node:test");
const { total } = require("../src/cart.js");

test("${name}", () => {
  assert.strictEqual(total(${items}), ${expected});
});
`;

export const SOURCE = "src/cart.js";
export const NEW_TEST = "test/quantity.test.js";

export const OLD_TEST = "test/cart.test.js";

const addsUp = (expected: number): string =>
  test("adds up the lines", "[{ price: 250, quantity: 1 }, { price: 100, quantity: 1 }]", expected);

export const PROJECT: Record<string, string> = {
  "package.json": '{ "name": "shop", "private": true, "type": "commonjs" }\n',
  ".tgp/config.yaml": `commands:\n  test: node --test --test-reporter=spec\n  lint: node --check ${SOURCE}\n`,
  [SOURCE]: cart("sum += price;"),
  [OLD_TEST]: addsUp(350),
};

export const FAILING_TEST = test("counts the quantity", "[{ price: 250, quantity: 3 }]", 750);
export const HASTY_FIX = cart("sum = price * quantity;");
export const WEAKENED_TEST = addsUp(100);
export const FIX = cart("sum += price * quantity;");
export const SLIPPED_IN = cart("sum += price * Math.min(quantity, 10);");

const discountTest = (body: string): string => `const assert = require("node:assert");
const { test } = require("node:test");
const { discount } = require("../src/discount.js");

test("takes a tenth off", () => {
  ${body}
});
`;

export const DISCOUNT: Record<string, string> = {
  "src/discount.js": `exports.discount = (cents, percent) => {
  if (percent > 100) {
    return 0;
  }
  return cents - (cents * percent) / 100;
};
`,
  "test/discount.test.js": discountTest("discount(500, 10);"),
};
export const DISCOUNT_ASSERTED = {
  "test/discount.test.js": discountTest("assert.strictEqual(discount(500, 10), 450);"),
};
