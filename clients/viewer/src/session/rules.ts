/** The rules that will fail, because they act on an object that is not there. */
import { computed } from "@preact/signals";
import { listed } from "../wording.js";
import { objects, revision } from "./mirror.js";
import { valueAt } from "./values.js";

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const argumentOf = (key: string) => (call: unknown) => valueAt(call, ["arguments", key]);

/** In words, for each such rule. */
export const brokenRules = computed(() => {
  const rules = (void revision.value, [...objects.values()].filter(({ type }) => type === "rule"));
  const added = rules.flatMap((rule) => itemsOf(rule.do).map(argumentOf("objects")).flatMap(itemsOf));
  const coming = new Set(added.map((object) => valueAt(object, ["name"])));
  const isMissing = (name: unknown): name is string =>
    typeof name === "string" && !name.includes("$") && !objects.has(name) && !coming.has(name);
  return new Map(
    rules.flatMap(({ name, armed, do: calls }) => {
      const needing = itemsOf(calls).filter((call) => !argumentOf("if_present")(call));
      const missing = armed ? [...new Set(needing.map(argumentOf("object")).filter(isMissing))] : [];
      return missing.length > 0 ? [[name, `It will do nothing, because the scene lacks ${listed(missing)}.`]] : [];
    }),
  );
});
