/* SPDX-License-Identifier: MIT */
/* Draws the browser on the standard screen of ncurses, whatever its size. */
#pragma once

#include "tui/browser.h"

/* Also scrolls to the cursor. Returns 0 or -ENOMEM. */
int draw_screen(struct browser *browser);

/* Its parts. The header takes at most `room` lines, and returns how many, or -ENOMEM. */
int draw_header(const struct browser *browser, int room);
void draw_table(struct browser *browser, int top, int room);
int draw_overlay(struct browser *browser, int top, int room);

/* "14:03:59" in the local zone, after the date if that is asked for. */
struct size_text draw_clock(int64_t time_ns, bool date);
