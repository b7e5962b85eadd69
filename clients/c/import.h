// A call with a scene file, which is made again for as long as the daemon lacks files that may be sent.
#pragma once

#include "clients/c/topple.h"

// For arguments that have had topple_put_scene_file. Gives the number of the last call, whose answer has come and waits
// for topple_receive; or 0.
uint32_t tp_client_import(topple_client *client, const char *method, const topple_arguments *arguments,
                          topple_error *error);
