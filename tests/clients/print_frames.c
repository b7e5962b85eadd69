// Prints each frame of a stream from the server at $TOPPLE_SERVER, as libtopple decodes it, on a line of JSON: the
// objects with their channels as flat lists, or the code of the error.
#include "clients/c/topple.h"

#include <stdio.h>
#include <string.h>

#define PRINT(channel, width) \
  if (object->channel) { \
    printf("%s\"" #channel "\": [", printed++ ? ", " : ""); \
    for (size_t i = 0; i < (width)*object->count; i++) printf("%s%.17g", i ? ", " : "", (double)object->channel[i]); \
    printf("]"); \
  }

static void print_object(const topple_object *object) {
  int printed = 0;
  printf("\"%s\": {", object->name);
  PRINT(position, 3)
  PRINT(rotation, 4)
  PRINT(velocity, 3)
  PRINT(angular_velocity, 3)
  PRINT(energy, 1)
  PRINT(status, 1)
  PRINT(parent, 1)
  PRINT(candidates, 3)
  PRINT(elements, 1)
  printf("}");
}

int main(void) {
  topple_error error = {0};
  topple_client *client = topple_connect(NULL, NULL, &error);
  topple_arguments *arguments = topple_arguments_new("vectors");
  topple_stream *stream = client ? topple_stream_open(client, arguments, &error) : NULL;
  while (stream) {
    const topple_state *frame = topple_stream_next(stream, &error);
    if (!frame && strcmp(error.code, "invalid_request") != 0) break;
    printf(frame ? "{" : "\"invalid_request\"");
    for (size_t i = 0; frame && i < frame->object_count; i++) {
      if (i) printf(", ");
      print_object(&frame->objects[i]);
    }
    puts(frame ? "}" : "");
  }
  topple_stream_close(stream);
  topple_arguments_free(arguments);
  topple_disconnect(client);
  return strcmp(error.code, "cancelled") != 0;
}
