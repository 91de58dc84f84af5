// SPDX-License-Identifier: MIT
/* Asks the helper, remembers its answers, and starts another if a file was its end. */
#include "symbols/code_files.h"

#include <pthread.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/helper.h"
#include "base/names.h"
#include "symbols/code_reader.h"

#define HANGS_MAX 4
#define NO_DEVICE UINT32_MAX
/* The second try does without debug information. */
#define TRIES 2

struct known_file {
	struct user_file seen;
	int failures;
};

struct named_frame {
	UT_hash_handle hh;
	__u64 frame;
	size_t count;
	struct code_function functions[];
};

struct code_files {
	pthread_mutex_t lock;
	struct helper reader;
	int64_t memory_bytes;
	struct known_file *by_id[USER_FILE_FIRST + USER_FILES_MAX];
	struct named_frame *named;
	struct names names;
	__u32 hung_devices[HANGS_MAX];
	size_t hangs;
	const char *trouble;
	char answer[CODE_ANSWER_BYTES + 1];
};

static int start_reader(struct code_files *files)
{
	return helper_start(&files->reader, code_reader_serve, &files->memory_bytes, NULL, 0);
}

int code_files_start(int64_t memory_bytes, struct code_files **out)
{
	AUTO(code_files_stop) struct code_files *files = calloc(1, sizeof(*files));
	int err;

	if (!files)
		return -ENOMEM;
	pthread_mutex_init(&files->lock, NULL);
	files->memory_bytes = memory_bytes;
	err = start_reader(files);
	if (!err)
		*out = MOVE(files);
	return err;
}

void code_files_stop(struct code_files **variable)
{
	struct code_files *files = *variable;

	if (!files)
		return;
	helper_stop(&files->reader);
	for (size_t id = 0; id < ARRAY_SIZE(files->by_id); id++)
		free(files->by_id[id]);
	HASH_FREE_ALL(files->named);
	names_free(&files->names);
	pthread_mutex_destroy(&files->lock);
	memory_free(variable);
}

pid_t code_files_reader(const struct code_files *files)
{
	return files->reader.pid;
}

static bool is_given_up(const struct code_files *files, const struct known_file *file)
{
	for (size_t i = 0; i < files->hangs; i++)
		if (files->hung_devices[i] == file->seen.identity.device)
			return true;
	return file->failures >= TRIES || files->hangs == HANGS_MAX;
}

/* Returns the size of the answer, or 0. */
static size_t ask(struct code_files *files, struct known_file *file, enum code_question question,
		  __u64 frame)
{
	while (file && !is_given_up(files, file) && (files->reader.pid || !start_reader(files))) {
		const struct code_request request = { question, file->failures > 0,
						      frame & USER_OFFSET_MASK, file->seen };
		const ssize_t bytes = helper_ask(&files->reader, &request, sizeof(request),
						 files->answer, CODE_ANSWER_BYTES);
		char path[CODE_PATH_BYTES];

		if (bytes > 0) {
			files->answer[bytes] = '\0';
			return bytes;
		}
		file->failures++;
		if (!files->trouble || (bytes == -ETIMEDOUT && !files->hangs))
			files->trouble =
				file->seen.inner_pid ?
					"a perf map" :
					names_add(&files->names, code_path(&file->seen, path));
		/* It may have been a debug file elsewhere that hung. */
		if (bytes == -ETIMEDOUT)
			files->hung_devices[files->hangs++] =
				question == CODE_NAMES && file->failures < TRIES ?
					NO_DEVICE :
					file->seen.identity.device;
	}
	return 0;
}

static struct known_file *file_of(const struct code_files *files, __u64 frame)
{
	return USER_FRAME_FILE(frame) < ARRAY_SIZE(files->by_id) ?
		       files->by_id[USER_FRAME_FILE(frame)] :
		       NULL;
}

void code_files_add(struct code_files *files, const struct user_file *seen)
{
	struct known_file *file =
		seen->id < ARRAY_SIZE(files->by_id) ? calloc(1, sizeof(*file)) : NULL;

	if (!file)
		return; /* its frames stay unknown */
	file->seen = *seen;
	pthread_mutex_lock(&files->lock);
	files->by_id[seen->id] = file;
	ask(files, file, CODE_OPEN, 0);
	pthread_mutex_unlock(&files->lock);
}

struct unwind_rule code_files_rule(struct code_files *files, __u64 frame)
{
	struct unwind_rule rule = unwind_rule_by_habit(frame);

	pthread_mutex_lock(&files->lock);
	if (ask(files, file_of(files, frame), CODE_RULE, frame) == sizeof(rule))
		memcpy(&rule, files->answer, sizeof(rule));
	pthread_mutex_unlock(&files->lock);
	return rule;
}

/* NULL for an empty string, and after the end. */
static const char *next_string(struct code_files *files, size_t *at, size_t bytes)
{
	const char *string = *at < bytes ? files->answer + *at : "";

	*at += strlen(string) + 1;
	return *string ? names_add(&files->names, string) : NULL;
}

static struct named_frame *name_frame(struct code_files *files, struct known_file *file,
				      __u64 frame)
{
	const size_t bytes = ask(files, file, CODE_NAMES, frame);
	struct named_frame *named;
	size_t strings = 0, at = 0;
	char path[CODE_PATH_BYTES];

	for (size_t i = 0; i < bytes; i++)
		strings += !files->answer[i];
	named = calloc(1, sizeof(*named) + MAX(strings / 4, 1) * sizeof(*named->functions));
	if (!named)
		return NULL;
	named->frame = frame;
	do {
		struct code_function *function = &named->functions[named->count++];

		function->name = next_string(files, &at, bytes);
		function->symbol = next_string(files, &at, bytes);
		function->file = next_string(files, &at, bytes);
		function->line = (int)strtol(next_string(files, &at, bytes) ?: "", NULL, 10);
		if (!file->seen.inner_pid)
			function->object = names_add(&files->names, code_path(&file->seen, path));
		if (!function->symbol && !file->seen.inner_pid)
			function->name = function->symbol = names_format(
				&files->names, "%.*s+0x%llx", (int)file->seen.path_bytes,
				file->seen.path, frame & USER_OFFSET_MASK);
	} while (named->count < strings / 4);
	/* The runtime may yet write a name for it. */
	if (named->functions->symbol)
		HASH_ADD(hh, files->named, frame, sizeof(frame), named);
	if (!HASH_ADDED(named))
		memory_free(&named);
	return named;
}

struct code_functions code_files_name(struct code_files *files, __u64 frame)
{
	static const struct code_function unknown = { .name = "[unknown]", .symbol = "[unknown]" };
	static const struct code_function generated = { .name = "[code without a file]",
							.symbol = "[code without a file]" };
	struct named_frame *named;

	pthread_mutex_lock(&files->lock);
	HASH_FIND(hh, files->named, &frame, sizeof(frame), named);
	if (!named && file_of(files, frame))
		named = name_frame(files, file_of(files, frame), frame);
	pthread_mutex_unlock(&files->lock);
	if (named)
		return (struct code_functions){ named->count, named->functions };
	return (struct code_functions){ 1, frame & USER_FRAME_GENERATED ? &generated : &unknown };
}

const char *code_files_trouble(struct code_files *files, bool *hung)
{
	const char *path;

	pthread_mutex_lock(&files->lock);
	path = files->trouble;
	*hung = files->hangs;
	pthread_mutex_unlock(&files->lock);
	return path;
}
