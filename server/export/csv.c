// CSV as in RFC 4180: a row for each element at each frame.
#include "server/export/frames.h"

static void append_name(tp_buffer *out, const char *name) {
  // A spreadsheet would run a name that starts like a formula.
  bool formula = strchr("=+-@", name[strspn(name, " ")]) != NULL, quoted = formula || strpbrk(name, ",;\" ");
  if (quoted) tp_buffer_append_text(out, formula ? "\"'" : "\"");
  for (; *name; name++) tp_buffer_append(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
  if (quoted) tp_buffer_append_text(out, "\"");
}

static void append_values(tp_buffer *out, const tp_export_sample *sample, uint32_t element) {
  for (tp_channel channel = TP_CHANNEL_POSITION; channel <= TP_CHANNEL_ANGULAR_VELOCITY; channel++)
    for (size_t width = tp_channel_width(channel), i = 0; i < width; i++) {
      if (sample->channels[channel])
        tp_buffer_print(out, ",%.9g", sample->channels[channel][element * width + i] + 0.0);
      else
        tp_buffer_append_text(out, ",");
    }
}

bool tp_export_csv(tp_export_frames *frames, tp_buffer *out, tp_error *error) {
  tp_buffer_append_text(out, "frame,time,object,element,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\r\n");
  for (uint32_t frame = 0; frame < frames->count; frame++) {
    if (!tp_export_seek(frames, frame, error)) return false;
    for (uint32_t i = 0; i < frames->source->object_count; i++) {
      const tp_export_object *object = &frames->source->objects[i];
      for (uint32_t element = 0; frames->samples[i].exists && element < object->element_count; element++) {
        tp_buffer_print(out, "%u,%.9g,", frame, frames->start + frame / frames->fps);
        append_name(out, object->name);
        tp_buffer_print(out, ",%u", element);
        append_values(out, &frames->samples[i], element);
        tp_buffer_append_text(out, "\r\n");
        if (out->size > frames->max_bytes)
          return tp_export_check_size(frames, (double)out->size / (frame + 1) * frames->count, error);
      }
    }
  }
  return true;
}
