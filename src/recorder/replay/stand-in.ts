/** The reply to a call that no recorded call matches. It is as short as the request allows. */

import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../common/json';
import { fieldPaths, firstPresent } from '../../providers/field-path';
import type { PlainReply } from '../../providers/apis/reply-writer';

const schemaPaths = fieldPaths(
  '/response_format/json_schema/schema',
  '/response_format/schema',
  '/text/format/schema',
  '/output_config/format/schema',
  '/output_format/schema',
  '/generationConfig/responseJsonSchema',
  '/generationConfig/responseSchema',
  '/request/generationConfig/responseJsonSchema',
  '/json_schema',
  '/format',
);
const formatPaths = fieldPaths(
  '/response_format/type',
  '/text/format/type',
  '/generationConfig/responseMimeType',
  '/format',
);
const choicePaths = fieldPaths('/tool_choice', '/toolConfig/toolChoice', '/toolConfig/functionCallingConfig');
const inputPaths = fieldPaths('/input_schema', '/parameters', '/parametersJsonSchema', '/inputSchema/json');

/** `id` makes the reply, and any tool call in it, differ from those of other calls. */
export function standInReply(request: JsonObject, tools: unknown, id: string, number: number): PlainReply {
  const tool = requiredTool(request, tools);
  if (tool) {
    const input = JSON.stringify(exampleOf(firstPresent(tool, inputPaths)?.value ?? {}));
    return { text: '', calls: [{ id: `call_${id}`, name: String(tool.name), input }] };
  }
  const schema = asObject(firstPresent(request, schemaPaths)?.value);
  if (schema) return { text: JSON.stringify(exampleOf(schema)), calls: [] };
  const wantsJson = asString(firstPresent(request, formatPaths)?.value)?.includes('json');
  return {
    text: wantsJson ? '{}' : `This is stand-in reply ${number} from Cacheblame. No model was called.`,
    calls: [],
  };
}

/** Where any tool will do, the last is taken: frameworks add their tool for the final answer after the user's own. */
function requiredTool(request: JsonObject, tools: unknown): JsonObject | undefined {
  const choice = JSON.stringify(firstPresent(request, choicePaths)?.value ?? 'auto');
  if (/"(auto|none|validated)"/i.test(choice)) return undefined;
  const declared = asArray(tools)
    .filter(isObject)
    .flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool.toolSpec ?? tool)
    .filter(isObject)
    .filter(({ name }) => typeof name === 'string');
  return declared.findLast(({ name }) => choice.includes(JSON.stringify(name))) ?? declared.at(-1);
}

/** A schema may refer to itself, and may ask for a list of any length. */
const MAX_VALUES = 2000;

/** The smallest value that fits a JSON Schema. */
function exampleOf(root: unknown): unknown {
  let budget = MAX_VALUES;
  const example = (value: unknown): unknown => {
    const schema = asObject(value) ?? {};
    if (budget-- <= 0) return null;
    const reference = asString(schema.$ref)?.slice(1);
    if (reference !== undefined) return example(firstPresent(asObject(root) ?? {}, fieldPaths(reference))?.value);
    const choices = asArray(schema.anyOf ?? schema.oneOf ?? schema.allOf);
    if (choices.length > 0) return example(choices.find((choice) => asObject(choice)?.type === 'null') ?? choices[0]);
    const fixed = schema.const ?? asArray(schema.enum)[0];
    if (fixed !== undefined) return fixed;
    switch (asString([schema.type].flat()[0])?.toLowerCase()) {
      case 'string':
        return (
          formatExamples.get(schema.format) ??
          'stand-in'
            .padEnd(Math.min(asCount(schema.minLength) ?? 0, MAX_VALUES), '.')
            .slice(0, asCount(schema.maxLength))
        );
      case 'integer':
      case 'number':
        return (
          schema.minimum ?? Math.min(Number(schema.exclusiveMinimum ?? -1) + 1, Number(schema.maximum ?? Infinity))
        );
      case 'boolean':
        return false;
      case 'null':
        return null;
      case 'array':
        return Array.from({ length: Math.min(asCount(schema.minItems) ?? 0, budget) }, () => example(schema.items));
      default: {
        const properties = asObject(schema.properties) ?? {};
        return Object.fromEntries(asArray(schema.required).map((name) => [name, example(properties[String(name)])]));
      }
    }
  };
  return example(root);
}

const formatExamples = new Map<unknown, string>([
  ['date', '2000-01-01'],
  ['date-time', '2000-01-01T00:00:00Z'],
  ['email', 'stand-in@example.com'],
  ['uri', 'https://example.com/'],
  ['uuid', '00000000-0000-4000-8000-000000000000'],
]);
