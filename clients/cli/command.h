// A subcommand's row, and what one run of it has to work with.
#pragma once

#include "clients/c/topple.h"
#include "protocol/buffer.h"

typedef enum tp_flag {
  TP_FLAG_SERVER,
  TP_FLAG_TOKEN_FILE,
  TP_FLAG_CA_FILE,
  TP_FLAG_TIMEOUT,
  TP_FLAG_JSON,
  TP_FLAG_HELP,
  TP_FLAG_VERSION,
  // Those above are taken by every command.
  TP_FLAG_NAME,
  TP_FLAG_REPLACE,
  TP_FLAG_PLAY,
  TP_FLAG_SPEED,
  TP_FLAG_OVER,
  TP_FLAG_UNTIL,
  TP_FLAG_SHAPE,
  TP_FLAG_STEP,
  TP_FLAG_RATE,
  TP_FLAG_FRAMES,
  TP_FLAG_OUTPUT,
  TP_FLAG_SECONDS,
  TP_FLAG_FPS,
  TP_FLAG_START,
  TP_FLAG_END,
  TP_FLAG_ANIMATION,
  TP_FLAG_TO,
  TP_FLAG_MAP,
  TP_FLAG_AS,
  TP_FLAG_HAPROXY,
  TP_FLAG_ACTIONS,
  TP_FLAG_AT,
  TP_FLAG_COUNT
} tp_flag;

typedef struct tp_run {
  const struct tp_command *command;
  char **words; // after the command's name, without the flags
  int word_count;
  const char *flags[TP_FLAG_COUNT]; // NULL if not given; "" for a switch
  topple_client *client;            // connected by the first call
  topple_error error;
} tp_run;

typedef struct tp_command {
  const char *name, *usage, *help, *example;
  int fewest_words, most_words;
  unsigned flags, required_flags; // a bit for each tp_flag
  bool (*run)(tp_run *run);
} tp_command;

// Ends with a row without a name.
extern const tp_command tp_commands[];

// Sets the run's error, and is false. Beside the client's codes there is "usage".
bool tp_run_fail(tp_run *run, const char *code, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Reads a number from the command line. `what` names it in the error.
bool tp_run_number(tp_run *run, const char *what, const char *text, double *number);

// Puts a number from the command line, unless `text` is NULL. A bad one fails the run's next call.
void tp_run_put_number(tp_run *run, topple_arguments *arguments, const char *key, const char *text);

// Puts a value from the command line: JSON; or a list without its brackets, which shells take for a pattern; or else
// text.
void tp_run_put_value(tp_run *run, topple_arguments *arguments, const char *key, const char *text);

// Puts the words from `first` on, each a PATH=VALUE whose dots nest maps. A bad one fails the run's next call.
void tp_run_put_assignments(tp_run *run, topple_arguments *arguments, int first);

// Puts the first word as the scene file, with --animation.
void tp_run_put_scene_file(const tp_run *run, topple_arguments *arguments);

// Puts the words from `first` on as the list "objects", if there are any.
void tp_run_put_objects(const tp_run *run, topple_arguments *arguments, int first);

// Appends the bytes of a file that the command line names.
bool tp_run_read_file(tp_run *run, const char *path, tp_buffer *bytes);

// A connection with the run's token, certificates and time limit.
topple_client *tp_run_connect_to(tp_run *run, const char *address);
bool tp_run_connect(tp_run *run);

// Makes a call, frees its arguments, and prints its warnings. The caller frees the result.
topple_value *tp_run_call(tp_run *run, const char *method, topple_arguments *arguments);

// The same, dropping the result.
bool tp_run_do(tp_run *run, const char *method, topple_arguments *arguments);

// The same, printing the result: as JSON with --json, or else the step that `scene` is at.
bool tp_run_report(tp_run *run, const char *method, topple_arguments *arguments, const char *scene);

// Prints a value, on one line with --json, and frees it. False for NULL.
bool tp_run_print(tp_run *run, topple_value *value);
bool tp_run_print_part(tp_run *run, const topple_value *value);

// In scenes.c
bool tp_command_list(tp_run *run);
bool tp_command_play(tp_run *run);
bool tp_command_step(tp_run *run);
bool tp_command_seek(tp_run *run);
bool tp_command_plain(tp_run *run); // scene.NAME, which takes nothing but the scene
bool tp_command_call(tp_run *run);

// In objects.c
bool tp_command_get(tp_run *run);
bool tp_command_set(tp_run *run);
bool tp_command_rename(tp_run *run);
bool tp_command_trigger(tp_run *run);

// In states.c
bool tp_command_state(tp_run *run);
bool tp_command_watch(tp_run *run);

// In players.c
bool tp_command_invite(tp_run *run);
bool tp_command_uninvite(tp_run *run);
bool tp_command_players(tp_run *run);
bool tp_command_input(tp_run *run);
bool tp_command_send(tp_run *run);
bool tp_command_clock(tp_run *run);

// In files.c
bool tp_command_load(tp_run *run);
bool tp_command_save(tp_run *run);
bool tp_command_restore(tp_run *run);

// In files of their own
bool tp_command_query(tp_run *run);
bool tp_command_backup(tp_run *run);
bool tp_command_move(tp_run *run);
bool tp_command_bake(tp_run *run);
