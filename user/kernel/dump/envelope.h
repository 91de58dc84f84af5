/* SPDX-License-Identifier: MIT */
/* The file around a crash dump's pages: what it is, and whether it is whole. */
#pragma once

#include "kernel/dump/holes.h"

/* Whether it is a regular file that starts as a crash dump does. Does not log. */
bool envelope_looks_like_dump(const char *path);

/*
 * Returns a file descriptor for libkdumpfile. A flattened dump is first rearranged into a file
 * without a name. Refuses a dump that is cut short, which the library would pad with zeros.
 * The caller frees `holes`, also after an error.
 */
int envelope_open(const char *path, struct holes *holes);
