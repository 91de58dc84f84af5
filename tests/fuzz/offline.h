/* SPDX-License-Identifier: MIT */
/* Runs the commands that need only a stored snapshot, and checks what they write. */
#pragma once

#include "cli/command.h"

/* A recording that every version opens. */
#define SOUND_RECORDING FIXTURES "/store/format-1.db"

bool offline_can_run(const struct command *command);

/* Reads `source` and writes to the scratch folder, whichever files the options name. */
void offline_run(struct options options, const char *source);

/* Runs a few of many command lines. The same `choice` gives the same ones. */
void offline_run_some(const char *source, unsigned int choice);
