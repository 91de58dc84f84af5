// SPDX-License-Identifier: MIT
/* The loop of the interface: draw, wait, and hand keys and frames to the browser. */
#include "tui/tui.h"

#include "base/cleanup.h"
#include "tui/draw.h"
#include "tui/keys.h"
#include "tui/screen_text.h"
#include "tui/terminal.h"

#define RECALLED_FRAMES 10
#define LEAPS_PER_RECORDING 10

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

/* Growth and trends come from the frames before, so a jump reads some of those first. */
static int jump(struct session *session, size_t number)
{
	const struct frame_source *source = session->source;
	bool gap = true;
	int err = 0;

	for (size_t at = number - MIN(number - 1, RECALLED_FRAMES); at <= number && !err; at++) {
		const bool failed = source->seek(source->context, at, &session->frame);

		if (!failed && gap)
			browser_forget(session->browser);
		if (!failed && at < number)
			err = logged(browser_recall(session->browser, &session->frame));
		gap = failed;
	}
	return err ?: show_frame(session);
}

static int travel(struct session *session, enum request request)
{
	const struct frame_source *source = session->source;
	const size_t now = session->frame.number, count = session->frame.count;
	const bool leap = request == REQUEST_MUCH_EARLIER || request == REQUEST_MUCH_LATER;
	const size_t distance = leap ? howmany(count, LEAPS_PER_RECORDING) : 1;
	const size_t number = request == REQUEST_LATER || request == REQUEST_MUCH_LATER ?
				      MIN(now + distance, count) :
				      now - MIN(distance, now - 1);

	if (number == now)
		return 0;
	if (number != now + 1)
		return jump(session, number);
	return source->seek(source->context, number, &session->frame) ? 0 : show_frame(session);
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
	else if (request >= REQUEST_EARLIER && request <= REQUEST_MUCH_LATER && source->seek)
		return travel(session, request);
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
	browser->style.colour = style->colour && screen_start_colours();
	if (!source->seek)
		err = draw(&session); /* a live start takes a moment */
	if (!err && source->start)
		err = source->start(source, &session.frame);
	if (!err)
		err = source->seek ? jump(&session, session.frame.number) : show_frame(&session);
	while (!err && !session.over)
		err = draw(&session) ?: serve(&session);
	return err;
}
