/* SPDX-License-Identifier: MIT */
/* The screen of `top`, without a terminal. */
#pragma once

#include "model/snapshot.h"

/* Shows the snapshot, then presses keys and draws after each. `choice` decides keys and size. */
void screen_browse(const struct snapshot *snapshot, unsigned int choice);
