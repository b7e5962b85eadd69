// The load generator. It talks to loopback only, ends by itself, and prints its figures as JSON.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Ends the program unless the condition holds.
void tp_load_require(bool holds, const char *problem);

double tp_load_now(void);

// A connected socket on 127.0.0.1.
int tp_load_connect(uint16_t port);

// Round trips and pipelined calls on the scene "load", which has an object "spheres", beside a bare echo.
void tp_load_calls(uint16_t port);

// That many equal `delta` subscribers to the scene "load", for that many seconds.
void tp_load_crowd(uint16_t port, int count, double seconds);
