// SPDX-License-Identifier: MIT
/* The loop of the interface: draw, wait, and hand keys and frames to the browser. */
#include "output/tui/tui.h"

#include "base/cleanup.h"
#include "output/tui/draw.h"
#include "output/tui/keys.h"
#include "output/tui/pen.h"
#include "output/tui/terminal.h"

_Static_assert(FRAME_SOURCE_FDS <= TERMINAL_MAX_FDS, "the terminal waits for all of them");

struct session {
	struct frame_source *source;
	struct terminal *terminal;
	struct browser *browser;
	struct frame frame;
	bool over;
};

static int logged(int err)
{
	return err < 0 ? log_errno(err, "cannot show the screen") : 0;
}

static int show_frame(struct session *session)
{
	return logged(browser_show(session->browser, &session->frame));
}

static int press(struct session *session, int key)
{
	const struct frame_source *source = session->source;
	const int request = keys_press(session->browser, key);

	if (request == REQUEST_QUIT)
		session->over = true;
	else if (request == REQUEST_REDRAW)
		clearok(curscr, TRUE);
	else if (request == REQUEST_CENSUS && source->hurry)
		source->hurry(source->context);
	else if ((request == REQUEST_EARLIER || request == REQUEST_LATER) && source->step)
		return source->step(source->context, request == REQUEST_LATER ? 1 : -1, &session->frame) ?:
			       show_frame(session);
	return logged(request);
}

static int draw(struct session *session)
{
	struct browser *browser = session->browser;
	const char *message = terminal_take_message(session->terminal);
	int err;

	if (message)
		(void)snprintf(browser->message, sizeof(browser->message), "%s", message);
	err = draw_screen(browser);
	refresh();
	return logged(err);
}

/* Keys come first, so that they act on the rows that the user saw. */
static int serve(struct session *session)
{
	const struct frame_source *source = session->source;
	struct pollfd fds[FRAME_SOURCE_FDS];
	int events, key, err = 0;

	for (size_t i = 0; i < FRAME_SOURCE_FDS; i++)
		fds[i] = (struct pollfd){
			.fd = source->update && !session->browser->paused ? source->fds[i] : -1,
			.events = POLLIN,
		};
	events = terminal_wait(session->terminal, fds, FRAME_SOURCE_FDS);
	if (events < 0)
		return events;
	session->over = events & TERMINAL_END;
	while (events & TERMINAL_KEYS && !err && !session->over && (key = getch()) != ERR)
		err = press(session, key);
	for (size_t i = 0; i < FRAME_SOURCE_FDS && !err && !session->over; i++)
		if (fds[i].revents && source->update && !session->browser->paused)
			err = source->update(source->context, i, &session->frame) ?:
				      show_frame(session);
	return err;
}

int tui_run(struct frame_source *source, const struct style *style, const struct query *query)
{
	AUTO(terminal_close) struct terminal *terminal = NULL;
	AUTO(browser_free) struct browser *browser = NULL;
	int err = logged(browser_new(style, query, &browser)) ?: terminal_open(&terminal);
	struct session session = { .source = source, .terminal = terminal, .browser = browser };

	if (err)
		return err;
	browser->style.colour = style->colour && pen_start_colours();
	err = draw(&session);
	if (!err && source->start)
		err = source->start(source, &session.frame) ?: show_frame(&session);
	while (!err && !session.over)
		err = draw(&session) ?: serve(&session);
	return err;
}
