// SPDX-License-Identifier: MIT
/* The life of the screen: ncurses, signals, and standard error in the meantime. */
#include "tui/terminal.h"

#include <curses.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <term.h>
#include <termios.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"

#define KEPT_MESSAGE_BYTES 32768
#define ESCAPE_DELAY_MS 50

static const int awaited_signals[] = {
	SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, SIGCONT
};
static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGSYS, SIGXCPU };

struct terminal {
	SCREEN *screen;
	int signals;
	struct termios modes; /* as they were found */
	char farewell[256];   /* undoes what ncurses sent, without its help */
	struct sigaction fatal_actions[ARRAY_SIZE(fatal_signals)];

	int real_stderr; /* -1 unless messages are held back */
	int messages;	 /* the pipe that stands in for it */
	char kept[KEPT_MESSAGE_BYTES];
	size_t kept_bytes;
	size_t lost_bytes;
	bool unseen;
	char latest[512];
};

/* A signal handler has no other way to reach it. */
static struct terminal *volatile open_terminal;

bool terminal_is_usable(void)
{
	bool usable;
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	usable = cursor_address != NULL;
	del_curterm(cur_term);
	return usable;
}

static void put_bytes(int fd, const char *bytes, size_t count)
{
	for (ssize_t done; count && (done = write(fd, bytes, count)) > 0; count -= done)
		bytes += done;
}

/* Keeps the newest, since the cause of an end comes last. Safe in a signal handler. */
static void collect_messages(struct terminal *terminal)
{
	const size_t half = KEPT_MESSAGE_BYTES / 2;

	for (;;) {
		ssize_t got;

		if (terminal->kept_bytes == KEPT_MESSAGE_BYTES) {
			memcpy(terminal->kept, terminal->kept + half, half);
			terminal->kept_bytes = half;
			terminal->lost_bytes += half;
		}
		got = read(terminal->messages, terminal->kept + terminal->kept_bytes,
			   KEPT_MESSAGE_BYTES - terminal->kept_bytes);
		if (got <= 0)
			return;
		terminal->kept_bytes += got;
		terminal->unseen = true;
	}
}

static void release_messages(struct terminal *terminal)
{
	if (terminal->real_stderr < 0)
		return;
	dup2(terminal->real_stderr, STDERR_FILENO);
	collect_messages(terminal);
	put_bytes(STDERR_FILENO, terminal->kept, terminal->kept_bytes);
}

static int hold_messages(struct terminal *terminal)
{
	AUTO(fd_close) int writer = -1;
	int ends[2];

	if (!isatty(STDERR_FILENO))
		return 0;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return -errno;
	terminal->messages = ends[0];
	writer = ends[1];
	terminal->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	return terminal->real_stderr < 0 || dup2(writer, STDERR_FILENO) < 0 ? -errno : 0;
}

const char *terminal_take_message(struct terminal *terminal)
{
	const char *end = terminal->kept + terminal->kept_bytes, *start;

	if (!terminal->unseen)
		return NULL;
	terminal->unseen = false;
	end -= end[-1] == '\n';
	start = memrchr(terminal->kept, '\n', end - terminal->kept);
	start = start ? start + 1 : terminal->kept;
	(void)snprintf(terminal->latest, sizeof(terminal->latest), "%.*s", (int)(end - start),
		       start);
	return terminal->latest;
}

static void on_fatal_signal(int number)
{
	struct terminal *terminal = open_terminal;

	if (terminal) {
		put_bytes(STDOUT_FILENO, terminal->farewell, strlen(terminal->farewell));
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal->modes);
		release_messages(terminal);
	}
	(void)raise(number);
}

static void prepare_for_crash(struct terminal *terminal)
{
	const char *const sequences[] = { exit_attribute_mode, keypad_local, cursor_normal,
					  exit_ca_mode };
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++) {
		const size_t used = strlen(terminal->farewell);
		const char *sequence = sequences[i] ? sequences[i] : "";

		/* What follows a dollar sign asks for a delay, and is not to be sent. */
		(void)snprintf(terminal->farewell + used, sizeof(terminal->farewell) - used, "%.*s",
			       (int)strcspn(sequence, "$"), sequence);
	}
	open_terminal = terminal;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &terminal->fatal_actions[i]);
}

static void do_nothing(int number)
{
	(void)number;
}

/* They stay blocked to the end: sudo delivers one Ctrl-C twice, and the second must not kill. */
static int hold_signals(struct terminal *terminal)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited_signals); i++)
		sigaddset(&signals, awaited_signals[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* Finding no handler, ncurses would ignore Ctrl-Z while it draws, which discards it. */
	(void)signal(SIGTSTP, do_nothing);
	terminal->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return terminal->signals < 0 ? -errno : 0;
}

static void follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, TRUE);
}

int terminal_open(struct terminal **out)
{
	AUTO(terminal_close) struct terminal *terminal = calloc(1, sizeof(*terminal));
	int err;

	if (!terminal)
		return log_errno(-ENOMEM, "cannot set up the terminal");
	terminal->signals = terminal->real_stderr = terminal->messages = -1;
	err = tcgetattr(STDIN_FILENO, &terminal->modes) ? -errno : hold_signals(terminal);
	if (!err)
		err = hold_messages(terminal);
	if (err)
		return log_errno(err, "cannot set up the terminal");
	terminal->screen = newterm(NULL, stdout, stdin);
	if (!terminal->screen)
		return log_error(-EIO, "cannot set up the terminal; check TERM");
	prepare_for_crash(terminal);
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	*out = MOVE(terminal);
	return 0;
}

void terminal_close(struct terminal **closing)
{
	struct terminal *terminal = *closing;

	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
			sigaction(fatal_signals[i], &terminal->fatal_actions[i], NULL);
		open_terminal = NULL;
		delscreen(terminal->screen);
	}
	release_messages(terminal);
	if (terminal->lost_bytes)
		log_message("%zu bytes of earlier messages were dropped; 2>FILE keeps all",
			    terminal->lost_bytes);
	fd_close(&terminal->real_stderr);
	fd_close(&terminal->messages);
	fd_close(&terminal->signals);
	memory_free(closing);
}

/* By SIGTSTP itself, which the kernel ignores where no shell could bring us back. */
static void suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	endwin();
	(void)signal(SIGTSTP, SIG_DFL);
	(void)raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	(void)signal(SIGTSTP, do_nothing);
}

/* A shell has had the terminal, and may have changed any of its modes. */
static void resume(void)
{
	if (!isendwin())
		endwin();
	refresh();
	keypad(stdscr, TRUE);
}

/* Returns whether one of the signals asks for the end. */
static bool serve_signals(const struct terminal *terminal)
{
	struct signalfd_siginfo info;

	while (read(terminal->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP)
			suspend();
		if (info.ssi_signo == SIGTSTP || info.ssi_signo == SIGCONT)
			resume();
		else if (info.ssi_signo != SIGWINCH)
			return true;
		follow_size();
	}
	return false;
}

int terminal_wait(struct terminal *terminal, struct pollfd *fds, size_t count)
{
	enum {
		INPUT,
		SIGNALS,
		MESSAGES,
		CALLER
	};
	struct pollfd watched[CALLER + TERMINAL_MAX_FDS] = {
		[INPUT] = { STDIN_FILENO, POLLIN, 0 },
		[SIGNALS] = { terminal->signals, POLLIN, 0 },
		[MESSAGES] = { terminal->messages, POLLIN, 0 },
	};

	memcpy(watched + CALLER, fds, count * sizeof(*fds));
	if (poll(watched, CALLER + count, -1) < 0 && errno != EINTR)
		return log_errno(-errno, "cannot wait for input");
	memcpy(fds, watched + CALLER, count * sizeof(*fds));
	if (watched[MESSAGES].revents)
		collect_messages(terminal);
	if (watched[INPUT].revents & ~POLLIN || serve_signals(terminal))
		return TERMINAL_END;
	return watched[INPUT].revents ? TERMINAL_KEYS : 0;
}
