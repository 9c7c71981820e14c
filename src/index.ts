export type { PolicyCost, WhatIf } from "./audit/what-if/costs.js";
export type { Policy, PolicyAction, PolicyInput } from "./audit/what-if/policy.js";
export { whatIf } from "./audit/what-if/what-if.js";
export {
  type CheckId,
  type CheckOptions,
  type CheckReport,
  type CheckResult,
  checkCompactor,
} from "./checks/index.js";
export { type BuiltInName, type BuiltInOptions, builtInCompactor } from "./compaction/built-in.js";
export {
  type Compacted,
  type Compactor,
  type CompactorInput,
  type CompactorOutput,
  named,
} from "./compaction/compactor.js";
export type { CompactorTool } from "./compaction/own-tools.js";
export type { CompareOptions } from "./compare/compare.js";
export { type AnthropicConversation, fromAnthropic, toAnthropic } from "./conversation/anthropic-format.js";
export { type ChatMessage, fromOpenAIChat, toOpenAIChat } from "./conversation/chat-format.js";
export type { Attachment, Json, Message, Part, ToolSpec } from "./conversation/message.js";
export { fromOpenAIResponses, toOpenAIResponses } from "./conversation/responses-items.js";
export { countTokens } from "./conversation/tokens.js";
export type { ScenarioOptions } from "./experiment/options.js";
export { askProbe, foldContext, loadTranscript } from "./experiment/parts.js";
export type { ScenarioRun } from "./experiment/run.js";
export type { Model, ModelRequest, Reply, RequestOptions } from "./models/model.js";
export { ModelError } from "./models/model-error.js";
export type { Usage } from "./models/usage.js";
export type { Probe, ProbeClass, ProbeContext } from "./probes/probe.js";
export type { ContinuationTask } from "./probes/task.js";
export type { ColdRestartResult } from "./scenarios/cold-restart/result.js";
export { type ColdRestartOptions, coldRestart } from "./scenarios/cold-restart/scenario.js";
export type { ComprehensionResult } from "./scenarios/comprehension/result.js";
export { type ComprehensionOptions, comprehension } from "./scenarios/comprehension/scenario.js";
export type { ContinuationOptions } from "./scenarios/continuation/plan.js";
export type { ContinuationResult } from "./scenarios/continuation/result.js";
export { continuation } from "./scenarios/continuation/scenario.js";
export { defineScenario } from "./scenarios/define.js";
export type { FoldCostResult } from "./scenarios/fold-cost/result.js";
export { type FoldCostOptions, foldCost } from "./scenarios/fold-cost/scenario.js";
export type { HindsightOptions } from "./scenarios/hindsight/plan.js";
export type { HindsightResult } from "./scenarios/hindsight/result.js";
export { hindsight } from "./scenarios/hindsight/scenario.js";
export type { InContextCacheResult } from "./scenarios/in-context-cache/result.js";
export { type InContextCacheOptions, inContextCache } from "./scenarios/in-context-cache/scenario.js";
export type { ProbeSurvivalResult } from "./scenarios/probe-survival/result.js";
export { type ProbeSurvivalOptions, probeSurvival } from "./scenarios/probe-survival/scenario.js";
export type { StrategiesResult } from "./scenarios/strategies/result.js";
export { type StrategiesOptions, strategies } from "./scenarios/strategies/scenario.js";
export type { SentRequest } from "./serve/explain.js";
export { type AgentOptions, agentCompactor } from "./subjects/agent/subject.js";
export { type CommandOptions, commandCompactor } from "./subjects/command.js";
export { type Gateway, withOwnClient } from "./subjects/gateway.js";
export type { SkippedFile } from "./transcripts/find.js";
export {
  type LoggedCompaction,
  type LoggedMessage,
  type LoggedTranscript,
  readTranscripts,
} from "./transcripts/traced.js";
export type { Trial } from "./trials/trials.js";
export type { Verdict } from "./verdict.js";
