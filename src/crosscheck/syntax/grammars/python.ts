import type { Grammar, InlineSlot, InlineTest } from "../grammar.ts";
import { ancestors, field, isComment, type Node, parts, walk } from "../node.ts";
import switchSource from "../switches/switch.py?raw" with { type: "text" };

const isDefinition = ({ type }: Node): boolean => type === "function_definition" || type === "class_definition";

function isDocstring(node: Node): boolean {
  const [only, other] = node.type === "expression_statement" ? parts(node) : [];
  return only?.type === "string" && !other && !only.children.some(({ type }) => type === "interpolation");
}

/** Libraries such as pydantic and FastAPI act on the types of a class's fields, and of a function that they decorate. */
function readsType(type: Node): boolean {
  const owner = ancestors(type).find(isDefinition);
  const decorators = parts(owner?.parent).filter(
    ({ kind }) => kind === "decorator" && owner?.parent?.type === "decorated_definition",
  );
  if (owner?.kind === "class")
    return decorators.length > 0 || /Model|Schema|Settings/.test(field(owner, "superclasses")?.text ?? "");
  const isInHead = type.start < (field(owner, "body")?.start ?? 0);
  return (
    type.text.includes("(") ||
    (isInHead && decorators.some(({ text }) => !python.quiet.test(text) && !python.inert.test(text)))
  );
}

export const python: Grammar = {
  files: [[/\.pyi?$/i, "python"]],
  kinds: {
    block: "module block decorated_definition",
    function: "function_definition lambda",
    class: "class_definition",
    import: "import_statement import_from_statement future_import_statement",
    type: "type type_parameter type_alias_statement",
    decorator: "decorator",
    if: "if_statement elif_clause",
    ternary: "conditional_expression",
    switch: "match_statement",
    case: "case_clause",
    loop: "for_statement while_statement",
    try: "try_statement",
    catch: "except_clause",
    return: "return_statement",
    throw: "raise_statement",
    jump: "break_statement continue_statement",
    assign: "assignment augmented_assignment",
    call: "call",
    arguments: "argument_list",
    binary: "binary_operator boolean_operator comparison_operator",
    member: "attribute subscript",
    name: "identifier",
    list: "list tuple set dictionary",
    pair: "pair keyword_argument",
    string: "string",
    number: "integer float",
    constant: "true false none",
  },
  optional: [";"],
  isProse: (node) =>
    (isComment(node) && !/^#(!|.*coding[:=] ?(?!utf-?8))/i.test(node.line <= 2 ? node.text : "")) || isDocstring(node),

  titleOf(node) {
    const name = isDefinition(node) ? field(node, "name")?.text : undefined;
    if (!name || ancestors(node).some(({ type }) => type === "function_definition")) return undefined;
    return node.type === "class_definition" || name.startsWith("test") ? name : undefined;
  },

  inline(root) {
    const [tests, places]: [InlineTest[], InlineSlot[]] = [[], []];
    const seen = new Map<string, number>();
    for (const owner of [root, ...walk(root).filter(isDefinition)]) {
      const names = [owner, ...ancestors(owner)].filter(isDefinition).map((node) => field(node, "name")?.text);
      const path = names.reverse().join(".");
      // A property's getter and setter have one name.
      seen.set(path, (seen.get(path) ?? 0) + 1);
      const key = seen.get(path) === 1 ? path : `${path} ${seen.get(path)}`;
      const [first] = parts(owner === root ? root : field(owner, "body"));
      if (!first) continue;
      const { start, end } = first;
      if (!isDocstring(first)) {
        const lead = root.text.slice(root.text.lastIndexOf("\n", start - root.start) + 1, start - root.start);
        places.push({ key, start, end: start, after: lead.trim() ? "; " : `\n${lead}` });
      } else if (first.text.includes(">>>")) tests.push({ key, start, end, place: key, filler: '""' });
      else places.push({ key, start, end });
    }
    return { tests, places };
  },

  inert:
    /^((pass|\.\.\.|@(\w+\.)?(override|final))$|if (\w+\.)?TYPE_CHECKING:(?![\s\S]*\n\s*el(se|if)\b)|@(\w+\.)?overload\b|\w+(: [\w.]*TypeAlias = [^(]*| = (\w+\.)?((TypeVar|NewType|ParamSpec)\([^()]*\)|(Union|Optional|Callable|Literal)\[[^(]*))$)/,
  quiet:
    /^(#|__(all|version\w*|author\w*|licen[cs]e|copyright|email)__\s*(:.*)?\+?=|(global|nonlocal) |assert (isinstance\(|\S+ is not None)|@(\w+\.)?(staticmethod|classmethod|abstractmethod|property|wraps)\b)/,
  readsType,
  mayImportForEffect: (_, module) => !/^(typing(_extensions)?|collections\.abc|__future__)$/.test(module),

  wrap({ how, node }, id) {
    const on = `_tgp.on(${id})`;
    if (how === "negate") return [` (${on} != _tgp.truth((`, node, ")))"];
    if (how === "true") return [` (${on} or (`, node, "))"];
    if (how === "false") return [` (not ${on} and (`, node, "))"];
    if (how === "wrong") return [` _tgp.wrong(${id}, (`, node, "))"];
    if (how === "reach") return node.text === "pass" ? [`${on}; `, node, ""] : undefined;
    if (how === "skip" && node.type === "expression_statement") return [`${on} or (`, node, ")"];
    if (node.kind === "loop" || node.kind === "switch") return undefined;
    // An `if` needs a line to itself. Without one, the wrong thing is raised.
    const neighbours = [node.parent?.parent?.children.findLast(({ type }) => type === ":"), ...parts(node.parent)];
    if (neighbours.some((other) => other !== node && (other?.endLine === node.line || other?.line === node.endLine))) {
      const [raised] = node.kind === "throw" ? parts(node) : [];
      return raised && [` (SystemError() if ${on} else `, raised, ")"];
    }
    return how === "skip" ? [`if not ${on}: `, node, ""] : [`if ${on}: `, node, '; return "tgp"'];
  },

  switchSource,
  addSwitch(root, source) {
    const first = parts(root).find((node) => !isDocstring(node) && node.type !== "future_import_statement");
    const start = first?.start ?? root.end;
    const text = `_tgp = __import__("types").ModuleType("tgp"); exec(${JSON.stringify(source)}, _tgp.__dict__)\n`;
    return [{ start, end: start, text }];
  },
};
