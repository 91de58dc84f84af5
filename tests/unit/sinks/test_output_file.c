// SPDX-License-Identifier: MIT
/* Output files, each test in an empty folder of its own. */
#include "sinks/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "testing.h"

static int enter_scratch(void **state)
{
	*state = strdup(P_tmpdir "/memacct-test-XXXXXX");
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	return !*state || !mkdtemp(*state) || chdir(*state);
}

/* Fails if a temporary file was left behind. */
static int leave_scratch(void **state)
{
	AUTO(memory_free) char *folder = *state;

	(void)unlink("out");
	(void)unlink("link");
	return chdir("/") || rmdir(folder);
}

static int write_text(const char *path, const char *text)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	int err = output_file_open(path, &output);

	if (err)
		return err;
	(void)fputs(text, output_file_stream(output));
	return output_file_commit(output);
}

static int write_to_descriptor(int fd, const char *text)
{
	char path[32];

	(void)snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	return write_text(path, text);
}

static mode_t mode_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status.st_mode;
}

static void test_a_new_file_is_private_and_an_old_one_keeps_its_mode(UNUSED void **state)
{
	assert_int_equal(write_text("out", "a long first text"), 0);
	assert_int_equal(mode_of("out"), S_IFREG | 0600);
	assert_int_equal(chmod("out", 0640), 0);
	assert_int_equal(write_text("./out", "second"), 0);
	assert_int_equal(mode_of("out"), S_IFREG | 0640);
	assert_file_holds("out", "second");
}

static void test_an_abandoned_run_keeps_the_old_file(UNUSED void **state)
{
	struct output_file *output = NULL;

	assert_int_equal(write_text("out", "old"), 0);
	assert_int_equal(output_file_open("out", &output), 0);
	(void)fputs("new", output_file_stream(output));
	output_file_close(&output);
	assert_file_holds("out", "old");
}

static void test_a_failed_write_keeps_the_old_file(UNUSED void **state)
{
	AUTO(capture_close) struct capture log;
	struct rlimit limit;
	int err;

	assert_int_equal(write_text("out", "old"), 0);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
	capture_open_stderr(&log);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, limit.rlim_max }), 0);
	err = write_text("out", "more than four bytes");
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
	assert_contains(capture_text(&log), "cannot write out: File too large");
	assert_int_equal(err, -EIO);
	assert_file_holds("out", "old");
}

static void test_a_link_stays_a_link(UNUSED void **state)
{
	assert_int_equal(write_text("out", "old"), 0);
	assert_int_equal(symlink("out", "link"), 0);
	assert_int_equal(write_text("link", "new"), 0);
	assert_true(S_ISLNK(mode_of("link")));
	assert_file_holds("out", "new");
}

static void test_a_fifo_is_written_in_place(UNUSED void **state)
{
	AUTO(fd_close) int reader = -1;
	char text[8] = "";

	assert_int_equal(mkfifo("out", 0600), 0);
	reader = open("out", O_RDONLY | O_NONBLOCK);
	assert_int_equal(write_text("out", "data"), 0);
	assert_int_equal(read(reader, text, sizeof(text) - 1), 4);
	assert_string_equal(text, "data");
}

static void test_a_descriptor_keeps_appending(UNUSED void **state)
{
	AUTO(fd_close) int fd = open("out", O_WRONLY | O_CREAT | O_APPEND, 0600);

	assert_int_equal(write_to_descriptor(fd, "one "), 0);
	assert_int_equal(write_to_descriptor(fd, "two"), 0);
	assert_file_holds("out", "one two");
}

static void test_a_closed_pipe_is_told_apart_in_silence(UNUSED void **state)
{
	AUTO(capture_close) struct capture log;
	int ends[2], err;

	assert_int_equal(pipe(ends), 0);
	fd_close(&ends[0]);
	capture_open_stderr(&log);
	err = write_to_descriptor(ends[1], "data");
	fd_close(&ends[1]);
	assert_string_equal(capture_text(&log), "");
	assert_int_equal(err, -EPIPE);
}

static void test_a_hopeless_path_is_refused_early(UNUSED void **state)
{
	AUTO(capture_close) struct capture log;
	int in_nothing, folder;

	capture_open_stderr(&log);
	in_nothing = output_file_check("missing/out");
	folder = output_file_check(".");
	assert_string_equal(capture_text(&log),
			    "memacct: cannot write missing/out: No such file or directory\n"
			    "memacct: cannot write .: Is a directory\n");
	assert_true(in_nothing && folder);
	assert_int_equal(output_file_check("out"), 0);
	assert_int_equal(access("out", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			test_a_new_file_is_private_and_an_old_one_keeps_its_mode, enter_scratch,
			leave_scratch),
		cmocka_unit_test_setup_teardown(test_an_abandoned_run_keeps_the_old_file,
						enter_scratch, leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_failed_write_keeps_the_old_file,
						enter_scratch, leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_link_stays_a_link, enter_scratch,
						leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_fifo_is_written_in_place, enter_scratch,
						leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_descriptor_keeps_appending, enter_scratch,
						leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_closed_pipe_is_told_apart_in_silence,
						enter_scratch, leave_scratch),
		cmocka_unit_test_setup_teardown(test_a_hopeless_path_is_refused_early,
						enter_scratch, leave_scratch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
