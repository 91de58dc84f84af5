/* SPDX-License-Identifier: MIT */
/* All memory as one bar of characters, for the report and the screen. */
#pragma once

#include "model/line.h"
#include "output/format/style.h"

/* The marks differ in shape as well as colour, so the bar reads without colour. */
const char *sheet_bar_mark(const struct style *style, enum total total);
enum colour sheet_bar_colour(enum total total);

/* Divides `width` cells among the totals. An empty sheet gets none. */
void sheet_bar_divide(const struct sheet *sheet, size_t width, size_t cells[TOTAL_COUNT]);
