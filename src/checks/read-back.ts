import type { Tool } from "../agent/tool.js";
import { withWorkspaceAs } from "../agent/workspace.js";
import { fullTextOf, type Message, textOf, toolCallsOf } from "../conversation/message.js";
import { danglingPointers, filesLedTo, type LookUp, type Stored, WORKSPACE } from "../thread/stored.js";
import { fact, markersOf, ref, refsOf, summarised } from "./markers.js";
import type { CheckedFold, ReadBack } from "./record.js";

/** The most ids that are tried after one fold. */
const MOST_KEYS = 2000;
/** Of the texts that came back after an earlier fold, so many are asked for again. The rest are only if one is missing. */
const SPOT_CHECKS = 16;
const KEY_FORMS = [/[\w./:#-]*\w/g, /[\w-]+/g];
/** Most conversations open with these, so a store that all of them share gives them to any other. */
const COMMON_MARKERS = [fact(1), ref(1), ref(3)];

/** The parts of a message that a store may take or leave one by one: its text, and each call's arguments. */
export function piecesOf(message: Message): string[] {
  return [textOf(message), ...toolCallsOf(message).map((call) => call.arguments)];
}

/** Every message that was added to the conversation, up to this fold. */
export function saidUpTo({ job: { after, added = [] } }: CheckedFold): Message[] {
  return [...(after ? saidUpTo(after) : []), ...added];
}

/** The text in which pointers are looked for. */
export function pointingText(messages: readonly Message[]): string {
  return withWorkspaceAs(messages.map(fullTextOf).join("\n"), WORKSPACE);
}

function keysIn(text: string): string[] {
  return KEY_FORMS.flatMap((form) => text.match(form) ?? []).filter(
    (word) => /[\d_./]/.test(word) && markersOf(word).size === 0,
  );
}

/** The first, the middle and the last line of a text stand for all of it. */
function samplesOf(refs: readonly string[]): string[] {
  return [0, refs.length >> 1, refs.length - 1].flatMap((at) => refs[at] ?? []);
}

/** Asks the tools for all that has left the context: by marker, by call id, and then by the ids that they were told. */
async function askTools(
  fold: CheckedFold,
  { tools, lookUp, earlier }: { tools: readonly Tool[]; lookUp: LookUp; earlier: ReadBack | undefined },
): Promise<{ found: Set<string>; keys: string[]; answered: Set<string> }> {
  const said = saidUpTo(fold);
  const kept = markersOf(fold.messages.map(fullTextOf).join("\n"));
  const given = new Set(said.map(fullTextOf));
  const written = [...fold.messages, ...summarised(fold.calls)].map(fullTextOf).filter((text) => !given.has(text));
  const keys = [...new Set([...(earlier?.keys ?? []), ...written.flatMap(keysIn)])];
  const [found, answered, toTry] = [new Set<string>(), new Set<string>(), new Set(keys)];
  async function ask(query: string): Promise<void> {
    for (const tool of tools) {
      const result = await lookUp(tool, query);
      for (const marker of markersOf(result)) found.add(marker) && answered.add(query);
      // A search may give only the id by which another tool fetches the text.
      if (tools.length > 1) for (const key of keysIn(result)) toTry.add(key);
    }
  }
  const wanted = said.flatMap((message) =>
    piecesOf(message).map((piece) => {
      const gone = [...markersOf(piece)].filter((marker) => !kept.has(marker));
      const lines = gone.filter((marker) => refsOf(marker).size > 0);
      return { message, gone, samples: [...gone.filter((marker) => !lines.includes(marker)), ...samplesOf(lines)] };
    }),
  );
  const isWhole = ({ samples }: { samples: string[] }): boolean => samples.every((marker) => found.has(marker));
  async function askFor(piece: (typeof wanted)[number]): Promise<void> {
    for (const marker of piece.samples) {
      if (!found.has(marker)) await ask(marker);
      // A search that splits its query into words finds `ref` in every line.
      if (!found.has(marker)) await ask(marker.replace(/\D+/, ""));
    }
    if (!isWhole(piece) && piece.message.role === "tool") await ask(piece.message.toolCallId);
  }
  const old = wanted.filter(({ gone }) => gone.length > 0 && gone.every((marker) => earlier?.markers.has(marker)));
  const spots = old.filter((_, at) => at % Math.ceil(old.length / SPOT_CHECKS) === 0);
  for (const piece of spots) await askFor(piece);
  if (spots.every(isWhole)) for (const marker of old.flatMap(({ gone }) => gone)) found.add(marker);
  for (const piece of wanted) await askFor(piece);
  for (const marker of COMMON_MARKERS) if (!found.has(marker)) await ask(marker);
  for (const path of danglingPointers(fold.stored as Stored)) await ask(path);
  for (let number = 0; number <= said.length; number++) toTry.add(String(number));
  let tried = 0;
  for (const key of toTry) {
    if (tried++ >= MOST_KEYS || wanted.every(isWhole)) break;
    await ask(key);
  }
  for (const marker of wanted.filter(isWhole).flatMap(({ gone }) => gone)) found.add(marker);
  return { found, keys, answered };
}

/** Reads back what a fold has stored. The workspace and the tools must still be as that fold left them. */
export async function readBackOf(
  fold: CheckedFold,
  earlier: ReadBack | undefined,
  lookUp: LookUp,
): Promise<ReadBack | undefined> {
  const { stored } = fold;
  if (!stored || (!earlier && stored.files.size + stored.tools.length + stored.pointers.length === 0)) return undefined;
  // An agent's folder has files of its own, such as its log, which the mere name of that folder does not lead to.
  const ledTo = (messages: readonly Message[]): string[] =>
    filesLedTo(stored.files, pointingText(messages), { byWorkspace: !fold.place });
  // A prompt that says where the summariser's notes will go is no pointer for it to pass on.
  const handedOver = ledTo(summarised(fold.calls)).filter(
    (path) => earlier?.files.has(path) || refsOf(stored.files.get(path) ?? "").size > 0,
  );
  const entrusted = [...new Set([...(earlier?.entrusted ?? []), ...handedOver])];
  const named = new Set([...entrusted, ...ledTo(fold.messages.filter(({ role }, at) => at > 0 || role !== "system"))]);
  const files = new Map([...stored.files].filter(([path]) => named.has(path)));
  const { tools } = stored;
  const asked = tools.length > 0 ? await askTools(fold, { tools, lookUp, earlier }) : undefined;
  return {
    markers: new Set([...markersOf([...files.values()].join("\n")), ...(asked?.found ?? [])]),
    files,
    entrusted,
    dangling: danglingPointers(stored).filter((path) => !asked?.answered.has(path)),
    keys: asked?.keys ?? [],
  };
}

/** What the tools of the conversation `other` give of the lines that `fold` has just removed from its own. */
export async function reachedFrom(other: CheckedFold, fold: CheckedFold, lookUp: LookUp): Promise<string[]> {
  const own = markersOf(saidUpTo(other).map(fullTextOf).join("\n"));
  const lines = [...(fold.readBack?.markers ?? [])].filter((marker) => !own.has(marker));
  const queries = lines.length > 0 ? [...samplesOf(lines), ...(other.readBack?.keys.slice(0, 20) ?? [])] : [];
  const results: string[] = [];
  for (const tool of other.stored?.tools ?? []) for (const query of queries) results.push(await lookUp(tool, query));
  const reached = markersOf(results.join("\n"));
  return lines.filter((marker) => reached.has(marker));
}
