import type { Format } from "../reading.js";
import { pi } from "./pi.js";

export const FORMATS: readonly Format[] = [pi];
