// The commands for many people in one scene.
#include "clients/cli/command.h"
#include "clients/cli/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NULL on an error.
static topple_value *read_json_file(tp_run *run, const char *path) {
  tp_buffer bytes = {0};
  const char *text = tp_run_read_file(run, path, &bytes) ? tp_buffer_text(&bytes) : NULL;
  topple_error error;
  topple_value *value = text ? topple_from_json(text, &error) : NULL;
  if (text && !value) tp_run_fail(run, "file", "%s: %s", path, error.message);
  tp_buffer_free(&bytes);
  return value;
}

bool tp_command_invite(tp_run *run) {
  topple_arguments *arguments = topple_arguments_new(run->words[0]);
  topple_put_text(arguments, "player", run->words[1]);
  topple_value *actions = run->flags[TP_FLAG_ACTIONS] ? read_json_file(run, run->flags[TP_FLAG_ACTIONS]) : NULL;
  if (actions) topple_put_value(arguments, "actions", actions);
  topple_value_free(actions);
  tp_run_put_assignments(run, arguments, 2);
  topple_value *result = tp_run_call(run, "player.invite", arguments);
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  puts(topple_text(topple_get(result, "token")));
  topple_value_free(result);
  return true;
}

bool tp_command_uninvite(tp_run *run) {
  topple_arguments *arguments = topple_arguments_new(run->words[0]);
  topple_put_text(arguments, "player", run->words[1]);
  return tp_run_report(run, "player.remove", arguments, run->words[0]);
}

static void print_players(const topple_value *players) {
  size_t width = tp_table_widen(0, "NAME");
  for (size_t i = 0; i < topple_count(players); i++)
    width = tp_table_widen(width, topple_text(topple_get(topple_at(players, i), "name")));
  tp_table_cell("NAME", width);
  printf("%-7s %-10s %s\n", "ROLE", "STATE", "ROUND TRIP");
  for (size_t i = 0; i < topple_count(players); i++) {
    const topple_value *player = topple_at(players, i), *round_trip = topple_get(player, "round_trip");
    tp_table_cell(topple_text(topple_get(player, "name")), width);
    printf("%-7s %-10s ", topple_text(topple_get(player, "role")),
           topple_boolean(topple_get(player, "connected")) ? "connected" : "away");
    if (topple_type_of(round_trip) == TOPPLE_TYPE_NIL)
      puts("-");
    else
      printf("%.1f ms\n", 1000 * topple_real(round_trip));
  }
}

bool tp_command_players(tp_run *run) {
  topple_value *result = tp_run_call(run, "player.list", topple_arguments_new(run->words[0]));
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  print_players(topple_get(result, "players"));
  topple_value_free(result);
  return true;
}

bool tp_command_input(tp_run *run) {
  topple_arguments *arguments = topple_arguments_new(run->words[0]);
  topple_put_text(arguments, "action", run->words[1]);
  tp_run_put_number(run, arguments, "at", run->flags[TP_FLAG_AT]);
  topple_begin_map(arguments, "arguments");
  tp_run_put_assignments(run, arguments, 2);
  topple_end(arguments);
  if (!run->error.code[0] && tp_run_connect(run))
    topple_put_integer(arguments, "sequence", topple_input_sequence(run->client) + 1);
  topple_value *result = tp_run_call(run, "player.input", arguments);
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  printf("%s: input %" PRId64 " runs before step %" PRId64 "\n", run->words[0], topple_input_sequence(run->client) + 1,
         topple_integer(topple_get(result, "step")));
  topple_value_free(result);
  return true;
}

bool tp_command_send(tp_run *run) {
  topple_arguments *arguments = topple_arguments_new(run->words[0]);
  tp_run_put_value(run, arguments, "data", run->words[1]);
  if (run->word_count > 2) topple_put_text(arguments, "to", run->words[2]);
  topple_value *result = tp_run_call(run, "player.send", arguments);
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  int64_t count = topple_integer(topple_get(result, "streams"));
  printf("%s: sent to %" PRId64 " stream%s\n", run->words[0], count, count == 1 ? "" : "s");
  topple_value_free(result);
  return true;
}

bool tp_command_clock(tp_run *run) {
  return tp_run_print(run, tp_run_call(run, "scene.clock", topple_arguments_new(run->words[0])));
}
