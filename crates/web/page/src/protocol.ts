// The generated file comes from the Rust types: `npm run types`.
import type { Protocol } from "../protocol.generated";

export type * from "../protocol.generated";

export type Method = keyof Protocol["methods"];
export type Params<M extends Method> = Protocol["methods"][M]["params"];
export type Result<M extends Method> = Protocol["methods"][M]["result"];
