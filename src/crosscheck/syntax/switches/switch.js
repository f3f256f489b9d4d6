// tgp adds this to a file in its copy. TGP_MUTANTS lists the mutants that are switched on, as ",1,2,". In the file
// TGP_REACHED it notes each mutant whose statement ran, and with a "+" each that made a difference.
function __tgp(id, isValue) {
  __tgpNote(id);
  if (!__tgp.on.includes(`,${id},`)) return false;
  if (!isValue) __tgpNote(`+${id}`);
  if (++__tgp.hits > 2e7) throw new Error("tgp: this mutant loops for ever");
  return true;
}

function __tgpNote(line) {
  const node = __tgp.node || (typeof globalThis === "object" && globalThis.process) || { env: {} };
  if (!__tgp.node) {
    const on = `${node.env.TGP_MUTANTS},TGP_FORCED,`;
    Object.assign(__tgp, { node, on, file: node.env.TGP_REACHED, noted: {}, hits: 0 });
  }
  if (__tgp.noted[line]) return;
  __tgp.noted[line] = true;
  try {
    const fs = node.getBuiltinModule ? node.getBuiltinModule("fs") : module.require("fs");
    fs.appendFileSync(__tgp.file, `${line}\n`);
  } catch (_) {}
}

function __tgpWrong(id, value) {
  const wrong = (right, depth) => {
    if (typeof right === "boolean") return !right;
    if (typeof right === "number") return right === 0 ? 1 : 0;
    if (typeof right === "bigint") return BigInt(right ? 0 : 1);
    if (right === undefined || right === null || typeof right === "string") return right === "tgp" ? "pgt" : "tgp";
    if (typeof right !== "object" || depth > 2) return undefined;
    if (Array.isArray(right)) return right.length > 0 ? [] : ["tgp"];
    const type = Object.prototype.toString.call(right).slice(8, -1);
    if (type === "Promise") return right.then((settled) => wrong(settled, depth));
    if (type === "RegExp") return /tgp^/g;
    if (type === "Set" || type === "Map") return new right.constructor(right.size > 0 ? [] : [["tgp", "tgp"]]);
    const parent = Object.getPrototypeOf(right);
    const keys = parent && Object.getPrototypeOf(parent) ? [] : Object.keys(right);
    return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, wrong(right[key], depth + 1)])) : undefined;
  };
  if (!__tgp(id, true)) return value;
  __tgpNote(`+${id}`);
  return wrong(value, 0);
}
