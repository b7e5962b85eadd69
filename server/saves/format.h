// What the writer and the reader of saves agree on. A save is the signature, and then Zstandard frames, each with its
// size and checksum, that together hold a MessagePack map.
#pragma once

#include "server/document/migration.h"

#define TP_SAVE_SIGNATURE "TOPPLE\r\n"

enum { TP_SAVE_SIGNATURE_SIZE = sizeof TP_SAVE_SIGNATURE - 1 };
