// SPDX-License-Identifier: MIT
/* Draws the views of `top` into /dev/null. */
#include "screen.h"

#include <curses.h>

#include "base/cleanup.h"
#include "tui/draw.h"
#include "tui/keys.h"
#include "target.h"

#define PRESSES 8

void screen_browse(const struct snapshot *snapshot, unsigned int choice)
{
	static const char keys[] = "1234\t\r\r\033jjkGhl-+<>r/n?b";
	AUTO(stream_close) FILE *device = fopen("/dev/null", "r+e");
	AUTO(browser_free) struct browser *browser = NULL;
	unsigned short random[3] = { choice, choice >> 16 };
	SCREEN *screen = device ? newterm("vt100", device, device) : NULL;
	const int rows = 1 + (int)(nrand48(random) % 40);

	REQUIRE(screen);
	resizeterm(rows, 1 + (int)(nrand48(random) % 200));
	REQUIRE(!browser_new(&(struct style){ .unicode = choice & 1 }, &(struct query){ 0 },
			     &browser));
	REQUIRE(!browser_show(browser, &(struct frame){ .census = snapshot }));
	for (int i = 0; i < PRESSES; i++) {
		REQUIRE(keys_press(browser, keys[nrand48(random) % (sizeof(keys) - 1)]) >= 0);
		REQUIRE(!draw_screen(browser));
	}
	endwin();
	delscreen(screen);
}
