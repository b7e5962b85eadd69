// The commands that list scenes and move them through time.
#include "clients/cli/command.h"
#include "clients/cli/table.h"

#include <inttypes.h>
#include <stdio.h>

static const char *text_of(const topple_value *row, const char *key) {
  const char *text = topple_text(topple_get(row, key));
  return text ? text : "";
}

static void print_list(const topple_value *rows, bool of_objects) {
  size_t width = tp_table_widen(0, "NAME");
  for (size_t i = 0; i < topple_count(rows); i++) width = tp_table_widen(width, text_of(topple_at(rows, i), "name"));
  tp_table_cell("NAME", width);
  printf("%-9s %9s%s\n", of_objects ? "TYPE" : "STATE", "ELEMENTS", of_objects ? "" : "       STEP");
  for (size_t i = 0; i < topple_count(rows); i++) {
    const topple_value *row = topple_at(rows, i);
    const char *state = topple_boolean(topple_get(row, "playing")) ? "playing" : "paused";
    tp_table_cell(text_of(row, "name"), width);
    printf("%-9s %9" PRId64, of_objects ? text_of(row, "type") : state,
           topple_integer(topple_get(row, "element_count")));
    if (!of_objects) printf(" %10" PRId64, topple_integer(topple_get(row, "step")));
    putchar('\n');
  }
}

bool tp_command_list(tp_run *run) {
  const char *scene = run->word_count ? run->words[0] : NULL;
  topple_value *result = tp_run_call(run, scene ? "object.list" : "scene.list", topple_arguments_new(scene));
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  print_list(topple_get(result, scene ? "objects" : "scenes"), scene != NULL);
  topple_value_free(result);
  return true;
}

static bool call_with_number(tp_run *run, const char *key, const char *text) {
  char method[32];
  snprintf(method, sizeof method, "scene.%s", run->command->name);
  topple_arguments *arguments = topple_arguments_new(run->words[0]);
  tp_run_put_number(run, arguments, key, text);
  if (run->flags[TP_FLAG_UNTIL]) tp_run_put_value(run, arguments, "until", run->flags[TP_FLAG_UNTIL]);
  return tp_run_report(run, method, arguments, run->words[0]);
}

bool tp_command_plain(tp_run *run) { return call_with_number(run, NULL, NULL); }
bool tp_command_play(tp_run *run) { return call_with_number(run, "speed", run->flags[TP_FLAG_SPEED]); }
bool tp_command_step(tp_run *run) { return call_with_number(run, "count", run->word_count > 1 ? run->words[1] : NULL); }
bool tp_command_seek(tp_run *run) { return call_with_number(run, "step", run->words[1]); }

bool tp_command_call(tp_run *run) {
  const char *json = run->word_count > 1 ? run->words[1] : "{}";
  topple_value *given = topple_from_json(json, &run->error);
  bool is_map = topple_type_of(given) == TOPPLE_TYPE_MAP;
  topple_arguments *arguments = topple_arguments_new(NULL);
  for (size_t i = 0; is_map && i < topple_count(given); i++)
    topple_put_value(arguments, topple_key_at(given, i), topple_at(given, i));
  if (!is_map)
    tp_run_fail(run, "usage", "the arguments must be a JSON object%s%s", given ? "" : ": ", run->error.message);
  topple_value_free(given);
  return tp_run_print(run, tp_run_call(run, run->words[0], arguments));
}
