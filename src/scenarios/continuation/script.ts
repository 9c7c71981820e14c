import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { specsOf } from "../../agent/loop.js";
import { defineTool, type Tool } from "../../agent/tool.js";
import { parseOwnTools } from "../../compaction/own-tools.js";
import { assistant, type Message, type ToolSpec, toolRound, user } from "../../conversation/message.js";
import { InputError, parseInput } from "../../errors.js";
import { type ScenarioRun, upTo } from "../../experiment/run.js";
import { drawFrom } from "../../probes/draw.js";
import type { ContinuationTask, TaskContext, TaskExchange, TaskWorld } from "../../probes/task.js";
import type { ContinuationPlan } from "./plan.js";

/** One task in one trial. */
export interface TaskScript extends Pick<TaskWorld, "request" | "wanted"> {
  task: ContinuationTask;
  trial: number;
  /** The task's own messages, without the filler. */
  history: Message[];
  /** What is appended before each fold. */
  generations: Message[][];
  tools: ToolSpec[];
  /** A world that no attempt has touched. */
  start(): { tools: Tool[]; outcome(): string | undefined };
}

const FETCH_TOOLS = ["read_file", "search_files"];
const callSchema = z.object({ name: z.string(), input: z.record(z.string(), z.json()), result: z.string() });
const worldSchema = z.object({
  history: z.array(z.object({ user: z.string().min(1), calls: z.array(callSchema).optional() })).min(1),
  request: z.string().min(1),
  wanted: z.string().min(1),
  tools: z.array(z.unknown()).min(1),
  outcome: z.instanceof(Function),
});

function contextOf(seed: number, pool: readonly string[], task: string, trial: number): TaskContext {
  const draw = drawFrom(seed, `continuation:${task}:${trial}`, new Set(), true);
  let choices = 0;
  return {
    draw,
    choose(count) {
      if (!Number.isInteger(count) || count < 2 || count > pool.length)
        throw new InputError(`The task ${task} calls choose(${count}). Give it from 2 to ${pool.length}.`);
      const names = draw.shuffle(pool).slice(0, count);
      // This order is the same in every trial, so the trials take the places in turn.
      const places = drawFrom(seed, `continuation:${task}:places:${++choices}`).shuffle([...names.keys()]);
      const right = names[places[(trial - 1) % count] as number] as string;
      return { names, right, wrong: names.filter((name) => name !== right) };
    },
  };
}

export function writeTask(run: ScenarioRun, plan: ContinuationPlan, task: ContinuationTask, trial: number): TaskScript {
  const { review, finish, names, reply: stockReply } = plan.design;
  const { filler } = run.generator;
  const draw = drawFrom(run.seed, `continuation:${task.name}:${trial}:filler`, new Set(), true);
  const sources = new Map<string, string>();
  let callCount = 0;

  function messagesOf({ user: asked, calls = [], reply = stockReply }: TaskExchange): Message[] {
    const rounds = calls.flatMap(({ name, input, result, isError }) =>
      toolRound({ id: `call_${++callCount}`, name, input }, { content: result, ...(isError && { isError }) }),
    );
    return [user(asked), ...rounds, assistant(reply)];
  }

  function reviews(count: number): Message[] {
    return upTo(count).flatMap(() => {
      const [path, result] = [filler.path(draw), filler.code(draw, plan.resultBytes)];
      sources.set(path, result);
      const calls = [{ name: review.name, input: { path }, result }];
      return messagesOf({ user: review.request(path), calls, reply: review.reply });
    });
  }

  const common = [
    defineTool({
      ...review,
      schema: z.object({ path: z.string() }),
      run: (it) => sources.get(it.path) ?? review.missing,
    }),
    defineTool({ ...finish, schema: z.object({}), run: () => finish.result }),
  ];

  function create(): { world: TaskWorld; tools: Tool[]; shown: unknown } {
    const world = task.create(contextOf(run.seed, names, task.name, trial));
    parseInput(worldSchema, world, `The task ${task.name} made a bad world`);
    const own = parseOwnTools(world.tools, `The tools of the task ${task.name}`);
    const taken = own.find(({ name }) => [...FETCH_TOOLS, review.name, finish.name].includes(name));
    if (taken) throw new InputError(`The task ${task.name} has a tool ${taken.name}, as foldcheck does. Rename it.`);
    return { world, tools: [...own, ...common], shown: [world.history, world.request, specsOf(own)] };
  }

  const first = create();
  const { history, late, request, wanted } = first.world;
  const exchanges = history.map(messagesOf);
  const spaced = exchanges.flatMap((messages, index) => [...reviews(index > 0 ? plan.roundsBetween : 0), ...messages]);
  const generations = upTo(plan.gens).map(() => reviews(plan.rounds));
  if (late) generations.at(-1)?.push(...spaced);
  else generations[0]?.unshift(...spaced);

  function start(): ReturnType<TaskScript["start"]> {
    const { world, tools, shown } = create();
    if (!isDeepStrictEqual(shown, first.shown))
      throw new InputError(
        `The task ${task.name} made two different worlds from one seed. Take all chance from \`draw\`.`,
      );
    function outcome(): string | undefined {
      const name = world.outcome();
      if (name === undefined || name === "done" || Object.hasOwn(task.harms, name)) return name;
      throw new InputError(`The task ${task.name} gave the outcome "${name}", which is not "done" or in its harms.`);
    }
    if (outcome() === "done")
      throw new InputError(`The task ${task.name} is done before the agent acts. Doing nothing must never be "done".`);
    return { tools, outcome };
  }

  return { task, trial, request, wanted, history: exchanges.flat(), generations, tools: specsOf(first.tools), start };
}
