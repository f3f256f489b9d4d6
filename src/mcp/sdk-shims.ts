// Stands in for the SDK's own shims, which load Ajv at every start. It needs Ajv only to check
// the forms that a server asks a client to fill in, and tgp asks for none.
const nodeProcess = process;

export { nodeProcess as process };
export class DefaultJsonSchemaValidator {}
