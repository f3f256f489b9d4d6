/** `{{name}}`, with the name as its group. Go's `{{.Name}}` and the `${{ x }}` of CI files are not placeholders. */
export const PLACEHOLDER = /(?<!\$)\{\{[ \t]*([A-Za-z_][\w-]*(?:\.[\w-]+)*)[ \t]*\}\}/g;
