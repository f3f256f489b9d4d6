// A hook is a real source file, which the bundle holds as text.
declare module "*?raw" {
  const text: string;
  export default text;
}
