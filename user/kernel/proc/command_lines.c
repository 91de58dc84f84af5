// SPDX-License-Identifier: MIT
/* Both sides of the helper that reads /proc/PID/cmdline. */
#include "kernel/proc/command_lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "kernel/proc/report/process_files.h"

#define CUT_MARK "..."

static void serve(int socket, void *unused)
{
	struct process_folder folder;

	(void)unused;
	while (recv(socket, &folder, sizeof(folder), 0) == sizeof(folder)) {
		AUTO(fd_close) int fd = open(process_path(&folder, "cmdline").text, O_RDONLY);
		char text[COMMAND_LINE_MAX_BYTES + 1] = "";
		const ssize_t bytes = fd < 0 ? 0 : read(fd, text, sizeof(text));

		if (send(socket, text, MAX(bytes, 1), MSG_NOSIGNAL) < 0)
			return;
	}
}

static bool is_stuck(const struct command_lines *reader, int64_t pid)
{
	for (size_t i = 0; i < reader->stuck_count; i++)
		if (reader->stuck[i] == pid)
			return true;
	return reader->stuck_count == COMMAND_LINES_STUCK_MAX;
}

static const char *join(struct names *names, char *text, size_t bytes)
{
	while (bytes && !text[bytes - 1])
		bytes--;
	for (char *end; (end = memchr(text, '\0', bytes));)
		*end = ' ';
	if (!bytes)
		return NULL;
	return names_format(names, "%.*s%s", (int)MIN(bytes, COMMAND_LINE_MAX_BYTES), text,
			    bytes > COMMAND_LINE_MAX_BYTES ? CUT_MARK : "");
}

const char *command_lines_read(struct command_lines *reader, int64_t pid, int64_t start_time,
			       struct names *names)
{
	struct process_folder folder = { .root = "", .pid = pid };
	AUTO(names_free) struct names scratch = { 0 };
	char text[COMMAND_LINE_MAX_BYTES + 1];
	struct process now;
	ssize_t bytes;

	if (is_stuck(reader, pid) || !process_read_counters(&folder, &scratch, &now) ||
	    now.start_time != start_time ||
	    (!reader->helper.pid && helper_start(&reader->helper, serve, NULL, NULL, 0)))
		return NULL;
	bytes = helper_ask(&reader->helper, &folder, sizeof(folder), text, sizeof(text));
	if (bytes == -ETIMEDOUT)
		reader->stuck[reader->stuck_count++] = pid;
	return bytes > 0 ? join(names, text, bytes) : NULL;
}

void command_lines_rest(struct command_lines *reader)
{
	helper_stop(&reader->helper);
}
