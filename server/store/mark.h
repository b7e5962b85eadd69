// The count of commits, kept in a file beside the database. SQLite reads a damaged write-ahead log as a shorter one,
// and an empty file as a new one, so only this tells that commits are missing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// 0 if the file is empty, or damaged itself.
uint64_t tp_mark_read(int file);
bool tp_mark_write(int file, uint64_t commits);
