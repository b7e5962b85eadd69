#include "clients/cli/table.h"

#include <stdio.h>

size_t tp_table_widen(size_t width, const char *name) {
  size_t characters = 0;
  for (; *name; name++) characters += (*name & 0xC0) != 0x80;
  return characters > width ? characters : width;
}

void tp_table_cell(const char *name, size_t width) {
  printf("%s%*s", name, (int)(width - tp_table_widen(0, name)) + 2, "");
}
