/* SPDX-License-Identifier: MIT */
/* What each key does. */
#pragma once

#include <stdio.h>

#include "tui/browser.h"

/* What the browser cannot do by itself. */
enum request {
	REQUEST_NONE,
	REQUEST_QUIT,
	REQUEST_CENSUS,
	REQUEST_EARLIER,
	REQUEST_LATER,
	REQUEST_MUCH_EARLIER,
	REQUEST_MUCH_LATER,
	REQUEST_REDRAW,
};

/* `key` is as from getch(). Returns a request, or -ENOMEM. */
int keys_press(struct browser *browser, int key);

void keys_write_help(FILE *out, bool recording);
