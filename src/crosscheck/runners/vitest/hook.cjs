const tgp = require("../node.cjs");

const [, , first] = process.argv;
if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(tgp.main) && !/^(bench|list|init|-v|--version)$/.test(first)) {
  const { wanted } = tgp.begin("vitest");
  tgp.leave();
  // Versions 1 and 2 watch for changes even without a terminal.
  if (first !== "related") process.argv.splice(2, /^(run|watch|dev)$/.test(first) ? 1 : 0, "run", ...(wanted ?? []));
  if (tgp.plan.others.length > 0) process.argv = process.argv.filter((word) => word !== "--coverage");
  joinReporters();
}

/** A --reporter flag would replace the reporters of the project's config, so this one joins them as they are made. */
function joinReporters() {
  const all = Promise.all;
  Promise.all = function (list) {
    if (!/^\s+at createReporters /m.test(new Error().stack.split("\n", 3)[2] ?? "")) return all.call(this, list);
    Promise.all = all;
    return all.call(this, [...list, new (require("./reporter.cjs"))()]);
  };
}
