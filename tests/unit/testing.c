// SPDX-License-Identifier: MIT
/* Captured output and assertions on text. */
#include "testing.h"

#include <string.h>

#include "base/cleanup.h"

void capture_open(struct capture *capture)
{
	*capture = (struct capture){ 0 };
	capture->stream = open_memstream(&capture->text, &capture->bytes);
	assert_non_null(capture->stream);
}

void capture_open_stderr(struct capture *capture)
{
	capture_open(capture);
	capture->real_stderr = stderr;
	stderr = capture->stream;
}

/* Also hands standard error back, so that cmocka can report a failure. */
const char *capture_text(struct capture *capture)
{
	if (capture->real_stderr)
		stderr = MOVE(capture->real_stderr);
	assert_int_equal(fflush(capture->stream), 0);
	return capture->text;
}

void capture_close(struct capture *capture)
{
	(void)capture_text(capture);
	stream_close(&capture->stream);
	memory_free(&capture->text);
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is missing from:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
	if (strstr(text, part))
		fail_msg("'%s' should not be in:\n%s", part, text);
}

void assert_file_holds(const char *path, const char *text)
{
	AUTO(stream_close) FILE *file = fopen(path, "re");
	AUTO(memory_free) char *contents = NULL;
	size_t room = 0;

	assert_non_null(file);
	assert_true(getdelim(&contents, &room, '\0', file) > 0);
	if (strcmp(contents, text) == 0)
		return;
	/* cmocka would cut a message as long as this. */
	(void)fprintf(stderr, "%s does not hold:\n%s", path, text);
	fail();
}
